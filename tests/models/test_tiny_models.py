"""Pictures, prompts, resuming and refusals, with checkpoints that the tests build."""

import importlib.metadata
import io

import numpy as np
import pytest
from checkpoints import colpali, plain_bert, plain_roberta, text_model
from PIL import Image
from sentence_transformers import MultiVectorEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense

import mvr_data
from support import command, contents_in, pdf, raw, sentences, tokens_in, vectors_in, written

pytestmark = pytest.mark.filterwarnings("default")


@pytest.fixture
def model(tmp_path):
    return text_model(tmp_path / "model")


def test_from_pdfs_to_scores(tmp_path, out):
    checkpoint = colpali(tmp_path / "colpali")
    pages = tmp_path / "pages"
    written(tmp_path / "pdfs/a.pdf", pdf("low tide", "the moon and the moon", "bread"))
    written(tmp_path / "pdfs/b.pdf", pdf("w1 w2 w3", size=(72, 200)))
    # The library would load a picture that a plain text names.
    texts = ["low tide", str(tmp_path / "picture.png")]
    Image.new("RGB", (8, 8)).save(texts[1])
    queries = written(tmp_path / "queries.tsv", f"q0\t{texts[0]}\nq1\t{texts[1]}\n")
    command("import", "collection", pages, "--corpus", tmp_path / "pdfs", "--queries", queries, "--pdf-pages")
    command("embed", pages, out, "--model", checkpoint, "--batch-size", 3)
    assert mvr_data.validate(out, detail=True, against=pages).valid

    library = MultiVectorEncoder(str(checkpoint))
    pictures = {name: Image.open(io.BytesIO(parts["image"])) for name, parts in contents_in(pages).items()}
    documents = library.encode_document(list(pictures.values()))
    np.testing.assert_allclose(list(vectors_in(out).values()), documents, atol=1e-5)
    expected = library.similarity(library.encode_query([{"text": text} for text in texts]), documents)
    found = {(hit["query_id"], hit["object_id"]): hit["score"] for hit in mvr_data.search(out).to_pylist()}
    np.testing.assert_allclose(
        [[found[query, name] for name in pictures] for query in ("q0", "q1")], expected, atol=1e-4
    )

    page = tokens_in(out)["a/2"]
    grid = [[left / 4, top / 4, (left + 1) / 4, (top + 1) / 4] for top in range(4) for left in range(4)]
    assert [row["box"] for row in page if row["token"] == "<image>"] == grid
    assert {tuple(row["box"]) for row in page if row["token"] != "<image>"} == {(0, 0, 0, 0)}
    query_tokens = tokens_in(out, "query")
    assert [(row["token"], row["span"]) for row in query_tokens["q0"] if row["span"][1]] == [
        ("low", [0, 3]),
        ("tide", [4, 8]),
    ]
    assert "<image>" not in [row["token"] for row in query_tokens["q1"]]


def test_prompts_are_applied_and_have_no_place_in_the_text(tmp_path, out, model):
    command("embed", raw(tmp_path / "raw", {"d": "passage tide"}, {"q": "moon"}), out, "--model", model)
    np.testing.assert_allclose(
        vectors_in(out, "query")["q"], MultiVectorEncoder(str(model)).encode_query("moon"), atol=1e-5
    )
    assert [(row["token"], row["span"]) for row in tokens_in(out)["d"][1:-1]] == [
        ("passage", [0, 0]),
        (":", [0, 0]),
        ("passage", [0, 7]),
        ("tide", [8, 12]),
    ]


def test_resuming_checks_the_model_and_its_settings(tmp_path, out, model):
    texts = sentences(20)
    source = raw(tmp_path / "raw", texts, {"q": {"sound": b"RIFF"}})
    embed = ["embed", source, out, "--model", model, "--batch-size", 1]
    assert "object 'q' has no text" in command(*embed, code=2).stderr
    assert "the document_length 512, not 9" in command(*embed, "--document-length", 9, code=2).stderr
    text_model(model, seed=1)
    assert "the saved work has the weights" in command(*embed, code=2).stderr


def test_what_the_model_does_not_see_is_said_and_recorded_without_its_path(tmp_path, out, model):
    source = raw(tmp_path / "raw", {"long": "tide " * 20, "spoken": {"text": "moon", "sound": b"RIFF\0\0\0\0WAVEfmt "}})
    warnings = command("embed", source, out, "--model", model, "--document-length", 9).stderr
    assert warnings.index("1 of the first 2 documents will be cut") < warnings.index("1 of 2 documents was cut")
    assert "[component-ignored]" in warnings
    provenance = mvr_data.inspect(out)["provenance"]
    assert provenance["encoded"] == {"base": {"objects": 2, "cut": 1, "text_only": 1, "picture_only": 0}}
    assert provenance["model"] == "model" and str(tmp_path) not in (out / "manifest.json").read_text()


def test_reuse_equals_a_fresh_embedding(tmp_path, out, model):
    old = raw(tmp_path / "old", sentences(1000), pack_payloads=True)
    new = raw(tmp_path / "new", sentences(1010) | {f"d{at}": "low tide" for at in (0, 500, 999)}, pack_payloads=True)
    for source in (old, new):
        command("embed", source, f"{source}-embedded", "--model", model)
    report = command("embed", new, out, "--model", model, "--reuse", old, f"{old}-embedded").stdout
    assert "encoded 13, and reused 997" in report
    assert tokens_in(out) == tokens_in(f"{new}-embedded")
    for reused, fresh in zip(vectors_in(out).values(), vectors_in(f"{new}-embedded").values(), strict=True):
        np.testing.assert_allclose(reused, fresh, atol=1e-5)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--document-length", 513], "at most 512 tokens"),
        (["--revision", "main"], "is a folder"),
        (["--device", "gpu"], "the device gpu"),
    ],
)
def test_settings_that_the_model_cannot_take_are_refused(tmp_path, out, model, flags, cause):
    assert cause in command("embed", raw(tmp_path / "raw", {"d": "tide"}), out, "--model", model, *flags, code=2).stderr


def test_a_checkpoint_without_a_projection_is_refused(tmp_path, out):
    source = raw(tmp_path / "raw", {"d": "tide"})
    assert "untrained projection" in command("embed", source, out, "--model", plain_bert(tmp_path / "b"), code=2).stderr
    assert list(out.parent.iterdir()) == []


def test_a_single_vector_model_is_refused_though_it_has_a_projection(tmp_path, out):
    model = SentenceTransformer(str(plain_bert(tmp_path / "bert")))
    model.append(Dense(16, 8))
    model.save(str(tmp_path / "single"))
    source = raw(tmp_path / "raw", {"d": "tide"})
    assert "single-vector" in command("embed", source, out, "--model", tmp_path / "single", code=2).stderr


def test_colpali_gets_the_query_length_that_is_recorded(tmp_path, out):
    checkpoint = colpali(tmp_path / "colpali")
    source = raw(tmp_path / "raw", {"d": "tide"}, {"long": "low tide " * 20, "short": "moon"})
    assert "adds 13 tokens" in command("embed", source, out, "--model", checkpoint, "--query-length", 9, code=2).stderr
    command("embed", source, out, "--model", checkpoint, "--query-length", 16)
    provenance = mvr_data.inspect(out)["provenance"]
    assert (provenance["settings"]["query_length"], provenance["encoded"]["query"]["cut"]) == (16, 1)
    library = MultiVectorEncoder(str(checkpoint))
    for vectors, text in zip(vectors_in(out, "query").values(), ["low tide low", "moon"], strict=True):
        np.testing.assert_allclose(vectors, library.encode_query([{"text": text}])[0], atol=1e-5)


def test_an_adapter_is_loaded_with_what_the_extra_installs(tmp_path, out, model):
    import peft

    assert "peft ; extra == 'models'" in importlib.metadata.requires("mvr-data")
    library = MultiVectorEncoder(str(model))
    library.add_adapter(peft.LoraConfig(target_modules=["value"], init_lora_weights=False))
    library.save(str(tmp_path / "adapter"))
    command("embed", raw(tmp_path / "raw", {"d": "tide"}), out, "--model", tmp_path / "adapter")
    np.testing.assert_allclose(vectors_in(out)["d"], library.encode_document("tide"), atol=1e-5)


def test_an_empty_prompt_wins_over_the_default_one(tmp_path, out):
    model = text_model(
        tmp_path / "model", prompts={"query": "find: ", "passage": "passage: "}, default_prompt_name="query"
    )
    command("embed", raw(tmp_path / "raw", {"d": "tide"}), out, "--model", model)
    assert mvr_data.inspect(out)["provenance"]["settings"]["prompts"] == {"query": "find: ", "document": ""}
    np.testing.assert_allclose(vectors_in(out)["d"], MultiVectorEncoder(str(model)).encode_document("tide"), atol=1e-5)


def test_roberta_takes_two_tokens_fewer_than_its_table_has_rows(tmp_path, out):
    model = text_model(tmp_path / "model", network=plain_roberta)
    embed = ["embed", raw(tmp_path / "raw", {"d": "tide " * 50}), out, "--model", model]
    assert "at most 20 tokens" in command(*embed, "--document-length", 21, code=2).stderr
    command(*embed)
    assert len(vectors_in(out)["d"]) == mvr_data.inspect(out)["provenance"]["settings"]["document_length"] == 20

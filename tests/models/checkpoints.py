"""Tiny checkpoints with random weights, in the forms of the real ones."""

import string

import torch
import transformers
from sentence_transformers import MultiVectorEncoder
from tokenizers import Tokenizer, models, pre_tokenizers

SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
WORDS = ["low", "tide", "moon", "bread", "Question", "find", "passage", *(f"w{number}" for number in range(50))]


def plain_bert(folder):
    """A checkpoint that has no projection."""
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *WORDS]
    transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(folder)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **SIZES)).save_pretrained(folder)
    return folder


def plain_roberta(folder):
    """It has 22 rows for positions, and a tokenizer that states no limit."""
    plain_bert(folder)
    config = transformers.RobertaConfig(vocab_size=200, pad_token_id=1, max_position_embeddings=22, **SIZES)
    transformers.RobertaModel(config).save_pretrained(folder)
    return folder


def text_model(folder, seed=0, network=plain_bert, **options):
    """A Sentence Transformers checkpoint, by default with prompts."""
    base = network(folder.with_name("base"))
    torch.manual_seed(seed)
    MultiVectorEncoder(str(base), **(options or {"prompts": {"query": "find: ", "document": "passage: "}})).save(
        str(folder)
    )
    return folder


def colpali(folder):
    """It cuts a picture into four by four patches."""
    torch.manual_seed(0)
    words = ["<pad>", "<eos>", "<bos>", "<unk>", "<image>", *string.punctuation, *WORDS]
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    markers = {f"{name}_token": f"<{name}>" for name in ("pad", "eos", "bos", "unk")}
    pictures = transformers.SiglipImageProcessor(size={"height": 32, "width": 32})
    pictures.image_seq_length = 16
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **markers)
    processor = transformers.ColPaliProcessor(pictures, tokenizer)
    processor.save_pretrained(folder)
    text = {"model_type": "gemma", "vocab_size": len(tokenizer), "num_key_value_heads": 1, "head_dim": 8, **SIZES}
    vision = {"model_type": "siglip_vision_model", "image_size": 32, "patch_size": 8, **SIZES}
    backbone = transformers.PaliGemmaConfig(
        vision_config=vision,
        text_config=text,
        image_token_index=processor.image_token_id,
        projection_dim=16,
        hidden_size=16,
    )
    config = transformers.ColPaliConfig(vlm_config=backbone, embedding_dim=8)
    transformers.ColPaliForRetrieval(config).save_pretrained(folder)
    return folder

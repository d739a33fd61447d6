//! Any tables that are written read back equal, here and in Arrow's own reader.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, FixedSizeListArray, Int16Array, LargeListArray, ListArray, RecordBatch, StringArray, StructArray,
    make_array,
};
use arrow_buffer::OffsetBuffer;
use arrow_data::ArrayData;
use arrow_schema::{DataType, FieldRef, SchemaRef};
use arrow_select::concat::concat_batches;
use mvr_data::{
    Compression, DataReader, DatasetPackage, Doubt, Manifest, TableRole, ValidateOptions, VectorDtypes, WriterOptions,
    validate,
};
use proptest::prelude::*;
use proptest::sample::{Index, select};

fn item(list: &DataType) -> FieldRef {
    match list {
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => item.clone(),
        _ => unreachable!(),
    }
}

fn texts(values: impl IntoIterator<Item = impl AsRef<str>>) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(values.into_iter().collect::<Vec<_>>()))
}

fn objects(package: &DatasetPackage, ids: &[String], lengths: &[usize], noise: &[u8]) -> RecordBatch {
    let schema = package.base_table().schema();
    let count = lengths.iter().sum::<usize>();
    let outer = item(schema.field(1).data_type());
    let lengths = lengths.iter().copied();
    let lists: ArrayRef = match (package.manifest().vector_config(), outer.data_type().clone()) {
        (Some(config), vector) => {
            let values = count * config.dimension;
            // Without this bit in any byte, no float is NaN or infinite.
            let bytes = noise.iter().cycle().take(values * 8).map(|byte| byte & !0x40).collect();
            let values = make_array(
                ArrayData::builder(config.dtype.clone())
                    .len(values)
                    .add_buffer(bytes)
                    .align_buffers(true)
                    .build()
                    .unwrap(),
            );
            let vectors = FixedSizeListArray::new(item(&vector), config.dimension as i32, values, None);
            Arc::new(LargeListArray::new(outer, OffsetBuffer::from_lengths(lengths), Arc::new(vectors), None))
        }
        (None, DataType::Struct(fields)) => {
            let uris = (0..count).map(|at| package.add_payload(&noise[..at % noise.len()]).unwrap());
            let names = (0..count).map(|at| at.to_string());
            let columns = vec![texts(names), texts(vec!["any"; count]), texts(vec!["a/b"; count]), texts(uris)];
            let parts = StructArray::new(fields, columns, None);
            Arc::new(ListArray::new(outer, OffsetBuffer::from_lengths(lengths), Arc::new(parts), None))
        }
        _ => unreachable!(),
    };
    RecordBatch::try_new(schema, vec![texts(ids), lists]).unwrap()
}

fn judgments(schema: SchemaRef, ids: &[String], noise: &[u8]) -> RecordBatch {
    let labels = Int16Array::from_iter_values((0..ids.len()).map(|at| i16::from(noise[at % noise.len()]) * 128));
    RecordBatch::try_new(schema, vec![texts(ids), texts(ids), Arc::new(labels), texts(ids), texts(ids), texts(ids)])
        .unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_kind_dtype_cut_slice_and_compression(
        vector in prop::option::weighted(0.8, (1usize..9, select(VectorDtypes::all().to_vec()))),
        rows in prop::collection::hash_map("(?s).{1,6}", 1usize..5, 0..25),
        noise in prop::collection::vec(any::<u8>(), 1..99),
        cuts in prop::collection::vec((any::<Index>(), any::<bool>()), 1..6),
        compression in select(vec![Compression::None, Compression::Lz4, Compression::Zstd]),
        pack_payloads: bool,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("package");
        let manifest = vector.map_or(Manifest::raw("any"), |(size, dtype)| Manifest::embedded("any", size, &dtype, "chamfer"));
        let options = WriterOptions::default().with_compression(compression).with_pack_payloads(pack_payloads);
        let package = DatasetPackage::create(&root, manifest.unwrap(), options.allowing(Doubt::VectorsZero)).unwrap();
        let (ids, lengths): (Vec<_>, Vec<_>) = std::collections::BTreeMap::from_iter(rows).into_iter().unzip();
        let mut cuts: Vec<_> = cuts.iter().map(|(at, ends_shard)| (at.index(ids.len() + 1), *ends_shard)).collect();
        cuts.sort_unstable();
        let objects = objects(&package, &ids, &lengths, &noise);
        let judgments = judgments(package.ground_truth_table().schema(), &ids, &noise);
        let tables = [(TableRole::base(), &objects), (TableRole::query(), &objects), (TableRole::ground_truth(), &judgments)];
        for (role, all) in tables {
            let mut appender = package.table(role).make_batched_writer().unwrap();
            for pair in cuts.windows(2) {
                appender.append_batch(&all.slice(pair[0].0, pair[1].0 - pair[0].0)).unwrap();
                if pair[1].1 {
                    appender = package.table(role).make_batched_writer().unwrap();
                }
            }
        }
        package.finish().unwrap();

        let reader = DataReader::open(&root).unwrap();
        let first = cuts[0].0;
        let end = cuts[cuts.len() - 1].0;
        for (role, all) in tables {
            let open = |shard: &String| arrow_ipc::reader::FileReader::try_new(std::fs::File::open(root.join(shard)).unwrap(), None).unwrap();
            let arrows = reader.table_info(role).shards.iter().flat_map(open).map(Result::unwrap).collect();
            for batches in [reader.read_table(role).unwrap().batches, arrows] {
                prop_assert_eq!(concat_batches(&all.schema(), &batches).unwrap(), all.slice(first, end - first));
            }
        }
        for (row, id) in ids.iter().enumerate().take(end).skip(first) {
            prop_assert_eq!(package.base_table().take([id]).unwrap().batches, [objects.slice(row, 1)]);
        }
        prop_assert!(validate(&root, &ValidateOptions::default().with_detail(true)).unwrap().valid);
    }
}

#[test]
fn a_commit_keeps_the_judgments_that_its_parts_set_aside() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("package");
    for name in ["a", "b"] {
        let part = DatasetPackage::create_part(&root, name, Manifest::raw("toy").unwrap(), Default::default()).unwrap();
        let judgment = mvr_data::format::rows::Judgment {
            query_id: "q",
            object_id: name,
            relevance: -1,
            split_type: "test",
            judgment_source: "toy",
            pool_id: "default",
        };
        part.set_aside(judgment).unwrap();
        part.finish().unwrap();
    }
    let package = DatasetPackage::commit_parts(&root, &["a", "b"]).unwrap();
    let qrels = package.ground_truth_table().qrels(None).unwrap();
    assert_eq!(Vec::from_iter(qrels["q"].iter()), [("a", -1), ("b", -1)]);
}

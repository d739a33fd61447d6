#!/bin/sh
# Packages the example collection and its vectors, checks them, shares them, and searches them.
# Usage: run.sh OUTPUT_FOLDER, with mvrdata on the PATH.
set -eu
demo=$(dirname "$0") out=$1
manifests=$demo/../manifests vectors=$demo/vectors

step() {
  printf '\n$ mvrdata %s\n' "$*"
  mvrdata "$@"
}

step import beir "$demo" "$out/raw" --manifest "$manifests/raw.json"
step show "$out/raw" q2
step import vectors "$out/colbert" --manifest "$manifests/embedded.json" --judgments-from "$out/raw" \
  --base "$vectors/base.npy" --base-lengths "$vectors/base_lengths.npy" --base-ids "$vectors/base_ids.txt" \
  --base-tokens "$vectors/base_tokens.parquet" --query-tokens "$vectors/query_tokens.parquet" \
  --query "$vectors/query.npy" --query-lengths "$vectors/query_lengths.npy" --query-ids "$vectors/query_ids.txt"
step inspect "$out/colbert" --stats
step validate "$out/colbert" --detail --against "$out/raw"
step pack "$out/colbert" "$out/colbert.tar.zst"
step unpack "$out/colbert.tar.zst" "$out/received"
step search "$out/received" -o "$out/exact.trec" -k 3
cat "$out/exact.trec"
step explain "$out/received" q1 tides
step eval "$out/received" "$out/exact.trec" -m ndcg@3 -m recall@3 -m mrr

printf '\nTo see all this in your browser, run:\n%s view %s %s --run %s\n' \
  "$(command -v mvrdata)" "$out/raw" "$out/colbert" "$out/exact.trec"

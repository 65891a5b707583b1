//! Blocks and checksums that other programs wrote.

use super::*;

fn read(name: &str) -> Vec<u8> {
    std::fs::read(conformance("clickhouse").join(name)).unwrap()
}

#[test]
#[ignore = "needs TIGHTWIRE_CONFORMANCE_DIR"]
fn checksums_match_go_faster_city() {
    let table = String::from_utf8(read("city_ch128.csv")).unwrap();
    assert_eq!(table.lines().count(), 1000);
    for line in table.lines() {
        let [input, low, high] = line.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let halves = [low, high].map(|half| u64::from_str_radix(half, 16).unwrap().to_le_bytes());
        assert_eq!(checksum(input.as_bytes()), halves.as_flattened());
    }
}

#[test]
#[ignore = "needs TIGHTWIRE_CONFORMANCE_DIR"]
fn blocks_of_other_writers_decode() {
    let ch_go = ["none", "lz4", "lz4hc", "zstd"]
        .map(|method| (format!("chgo_data_compressed_{method}.raw"), "chgo_data_raw.raw"));
    let engine = ["none", "default", "lz4", "lz4hc_9", "zstd_3"]
        .map(|codec| (format!("ch26_{codec}.bin"), "ch26_uint64.raw"));
    for (body, raw) in ch_go.into_iter().chain(engine) {
        assert_eq!(decompress(&read(&body), &Default::default()), Ok(read(raw)), "{body}");
    }
}

#[test]
#[ignore = "needs TIGHTWIRE_CONFORMANCE_DIR"]
fn column_codecs_decode() {
    let of_integers = ["delta_lz4", "delta_zstd", "gcd_lz4", "doubledelta", "t64"];
    for (codecs, raw) in [(&of_integers[..], "uint64"), (&["fpc", "gorilla"], "float64")] {
        for codec in codecs {
            let decoded = decompress(&read(&format!("ch26_{codec}.bin")), &Default::default());
            assert_eq!(decoded, Ok(read(&format!("ch26_{raw}.raw"))), "{codec}");
        }
    }
}

#[test]
#[ignore = "needs TIGHTWIRE_CONFORMANCE_DIR"]
fn replies_decode_unless_they_are_plain() {
    let text = |name| decompress(&read(name), &Default::default()).map(String::from_utf8);
    assert!(text("ch18_ok.bin").unwrap().unwrap().contains("\"rows\":"));
    assert!(text("ch18_error_framed.bin").unwrap().unwrap().starts_with("Code: "));
    assert_eq!(text("ch18_error_plain.bin").unwrap_err().code(), ErrorCode::UnsupportedMethod);
}

#[test]
#[ignore = "needs TIGHTWIRE_CONFORMANCE_DIR"]
fn every_mistake_but_a_mix_of_methods_is_refused() {
    let mistakes: Value = serde_json::from_slice(&read("mistakes.json")).unwrap();
    let bytes = |digits: &Value| hex::decode(digits.as_str().unwrap()).unwrap();
    let accepted: Vec<_> = (mistakes["cases"].as_array().unwrap().iter())
        .filter(|case| decompress(&bytes(&case["body_hex"]), &Default::default()).is_ok())
        .map(|case| &case["finding"])
        .collect();
    assert_eq!(accepted, ["MIXED_METHODS"]);
}

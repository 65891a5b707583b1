//! Sizes on the command line.

/// Parses a number of bytes, with an optional binary unit: `65536`, `64K`, `64KiB`, `1M`, `2G`.
pub fn parse(text: &str) -> Result<usize, String> {
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let scale = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        _ => None,
    };
    let size = scale.and_then(|scale| digits.parse::<usize>().ok()?.checked_mul(scale));
    size.ok_or_else(|| "expected a size such as 65536, 64K, 1M or 2G".to_owned())
}

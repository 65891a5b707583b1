use std::ops::ControlFlow;

use tightwire::clickhouse;
use tightwire::inspect::{
    Code, FileOptions, FlippedBit, Inspection, Interface, Repair, SearchProgress,
};

#[test]
fn files_from_disk() -> Result<(), Box<dyn std::error::Error>> {
    let file = clickhouse::compress(b"some values", &Default::default())?;
    let mut damaged = file.clone();
    damaged[30] ^= 4;
    let on_progress = |SearchProgress { block, done, total, .. }| {
        assert!(block == 1 && done <= total);
        ControlFlow::Continue(())
    };
    let options = FileOptions {
        name: Some("all_1_1_0/id.bin"),
        deep: true,
        on_progress: Some(&on_progress),
        suspected_bits: &[],
        searched_blocks: &[],
        interface: "command".parse::<Interface>()?,
        ..Default::default()
    };
    let (general, rows) = Default::default();
    let inspection = Inspection::with_file(damaged.into(), &general, &rows, &options)?;
    assert!(inspection.unsearched_blocks().is_empty());
    let Repair { bytes, flips, broken, message, .. } = inspection.repair()?;
    assert_eq!((bytes, flips), (Some(file), vec![FlippedBit { offset: 30, bit: 2 }]));
    assert!(broken.is_empty() && !message.is_empty());
    assert_eq!(Code::ZeroFill.as_str(), "ZERO_FILL");
    Ok(())
}

use std::ops::ControlFlow;
use std::path::Path;

use tightwire::inspect::{
    Code, FileFlip, FileReport, FileState, Format, Loss, PartCheck, PartFile, PartReport, Piece,
    inspect_part, list_part,
};

#[test]
fn the_state_machine() {
    let listing =
        ["checksums.txt", "columns.txt"].map(|path| PartFile { path: path.into(), size: 1 });
    let mut check = PartCheck::new(listing.into(), &Default::default());
    let Piece { file, offset, len, .. } = check.wanted().unwrap();
    assert_eq!((file, offset, len, check.progress()), (0, 0, 1, (0, 2)));
    check.feed(b"x", &Default::default()).unwrap();
    check.fail("no access");

    let report = check.report().unwrap();
    assert_eq!(
        (report.format, report.findings[1].code),
        (Format::ClickhousePart, Code::UnreadableFile)
    );
    let PartReport { layout, rows, blocks, columns, files, lost, intact, flips, .. } =
        report.part.unwrap();
    assert_eq!((layout, rows, blocks, columns, intact), (None, None, 0, vec![], None));
    let FileReport { path, size, columns, blocks, state, .. } = &files[0];
    assert_eq!((&**path, *size, columns.len(), *blocks), ("checksums.txt", Some(1), 0, 0));
    assert_eq!(*state, FileState::Damaged);
    assert_eq!(
        lost.iter().map(|Loss { column, files, rows, .. }| (column, files, rows)).next(),
        None
    );
    assert_eq!(
        flips.iter().map(|FileFlip { file, offset, bit, .. }| (file, offset, bit)).next(),
        None
    );
}

#[test]
fn the_file_system() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compat");
    assert!(list_part(&folder).unwrap().iter().any(|(file, _)| file.path == "parts.rs"));
    let go_on = |_, _| ControlFlow::Continue(());
    let report = inspect_part(&folder, &Default::default(), &Default::default(), &go_on).unwrap();
    assert_eq!(report.findings[0].code, Code::UnknownFormat);
}

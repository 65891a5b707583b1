//! Times whole blocks on one thread, beside the alternatives. Usage: `tightwire-bench CORPUS_DIR`.
//!
//! Every file in the folder is a sample. Contenders take turns, so that a busy machine slows them
//! all alike, and each keeps its best time for each mebibyte.

mod contenders;

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use contenders::{CONTENDERS, Contender};

const PIECE: usize = 1 << 20;
/// Too much for the processor to learn its branches by heart.
const SAMPLE_LEN: usize = 8 * PIECE;
const ROUNDS: usize = 12;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args_os().nth(1).ok_or("usage: tightwire-bench CORPUS_DIR")?;
    let mut paths = Vec::new();
    for entry in fs::read_dir(&folder).map_err(|error| format!("{}: {error}", folder.display()))? {
        paths.push(entry?.path());
    }
    paths.sort();

    println!("\nRust, one thread: MB/s of raw data, and in brackets the ratio to liblz4");
    for block_size in [PIECE, 4096] {
        println!("\nBlocks of {} KiB\n", block_size >> 10);
        println!("| Data | Contender | Compress | Decompress | Decompress liblz4's | Size |");
        println!("| --- | --- | --- | --- | --- | --- |");
        for path in paths.iter().filter(|path| path.is_file()) {
            let mut sample = fs::read(path)?;
            sample.truncate(SAMPLE_LEN);
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            print_rows(&name, sample.len(), &measure(&sample, block_size));
        }
    }
    Ok(())
}

/// One contender's figures for one sample.
struct Figures {
    compress: Duration,
    decompress: Duration,
    /// For the body that liblz4 wrote, as a server's reply would be.
    decompress_reference: Duration,
    wire_len: usize,
}

fn measure(sample: &[u8], block_size: usize) -> Vec<Figures> {
    let pieces: Vec<&[u8]> = sample.chunks(PIECE).collect();
    let bodies = CONTENDERS.map(|Contender { name, compress, decompress, .. }| {
        let checked_body = |piece: &&[u8]| {
            let body = compress(piece, block_size, &mut Vec::new()).to_vec();
            assert!(decompress(&body, &mut Vec::new()) == *piece, "{name} lost data");
            body
        };
        pieces.iter().map(checked_body).collect::<Vec<_>>()
    });

    let mut outs = CONTENDERS.map(|_| Vec::new());
    let mut best = CONTENDERS.map(|_| [const { Vec::new() }; 3]);
    for _ in 0..ROUNDS {
        for (turn, Contender { compress, decompress, reads_lz4, .. }) in
            CONTENDERS.iter().enumerate()
        {
            let (best, out) = (&mut best[turn], &mut outs[turn]);
            time_each(&pieces, &mut best[0], |raw| compress(raw, block_size, out).len());
            time_each(&bodies[turn], &mut best[1], |body| decompress(body, out).len());
            if *reads_lz4 {
                time_each(&bodies[0], &mut best[2], |body| decompress(body, out).len());
            }
        }
    }

    let figures = best.iter().zip(&bodies).map(|(best, body)| {
        let [compress, decompress, decompress_reference] =
            best.each_ref().map(|times| times.iter().sum());
        let wire_len = body.iter().map(Vec::len).sum();
        Figures { compress, decompress, decompress_reference, wire_len }
    });
    figures.collect()
}

/// Lowers each input's best time, if it can.
fn time_each<T>(inputs: &[T], best: &mut Vec<Duration>, mut work: impl FnMut(&T) -> usize) {
    best.resize(inputs.len(), Duration::MAX);
    for (input, best) in inputs.iter().zip(best) {
        let start = Instant::now();
        black_box(work(input));
        *best = start.elapsed().min(*best);
    }
}

fn print_rows(sample_name: &str, raw_len: usize, all: &[Figures]) {
    let liblz4 = &all[0];
    let speed = |time: Duration, reference: Duration| {
        let rate = raw_len as f64 / time.as_secs_f64() / 1e6;
        format!("{rate:.0} ({:.2}x)", reference.div_duration_f64(time))
    };
    for (Contender { name, reads_lz4, .. }, figures) in CONTENDERS.iter().zip(all) {
        println!(
            "| {sample_name} | {name} | {} | {} | {} | {:.1}% ({:+.1}%) |",
            speed(figures.compress, liblz4.compress),
            speed(figures.decompress, liblz4.decompress),
            match reads_lz4 {
                true => speed(figures.decompress_reference, liblz4.decompress_reference),
                false => String::new(),
            },
            100.0 * figures.wire_len as f64 / raw_len as f64,
            100.0 * (figures.wire_len as f64 / liblz4.wire_len as f64 - 1.0),
        );
    }
}

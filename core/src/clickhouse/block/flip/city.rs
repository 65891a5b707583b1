//! CityHash128 v1.0.2 taken apart, so that a search can resume it and run many copies at once.
//!
//! The hash seeds a state of seven words from the first bytes, mixes in one stride of 128 bytes
//! after another, and ends with the last bytes. A flip in a stride leaves all earlier states as they
//! were, so a candidate starts from a saved one. From the next stride on all candidates read the
//! same bytes, so they advance side by side, in a loop that compiles to vector instructions.
//!
//! This code only nominates a bit. The library behind `checksum` confirms it.

use alloc::vec::Vec;
use core::num::Wrapping;
use core::ops::Range;

use crate::codec::processor::with_widest_vectors;

/// How many candidates advance together.
pub const LANES: usize = 64;
const STRIDE: usize = 128;
/// The bytes before the first stride.
const SEED_LEN: usize = 16;

type Word = Wrapping<u64>;
type Stride = [Word; STRIDE / 8];

const K0: Word = Wrapping(0xC3A5_C85C_97CB_3127);
const K1: Word = Wrapping(0xB492_B66F_BE98_F273);
const K3: Word = Wrapping(0xC949_D7C7_509E_6557);
const K_FINAL: Word = Wrapping(0x9DDF_EA08_EB38_2D69);

/// The hash's words `x`, `y`, `z`, `v0`, `v1`, `w0` and `w1`.
type State = [Word; 7];

/// The states of one input's hash.
pub struct Checkpoints<'a> {
    /// The input after its seed.
    bytes: &'a [u8],
    /// The state before each stride.
    states: Vec<State>,
}

impl<'a> Checkpoints<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        let (seed, bytes) = input.split_at(SEED_LEN.min(input.len()));
        let mut states = Vec::with_capacity(bytes.len() / STRIDE);
        if let Some(first) = bytes.first_chunk::<STRIDE>() {
            let mut state = start(words(seed), &words(first), bytes.len());
            for stride in bytes.chunks_exact(STRIDE) {
                states.push(state);
                state = advance_one(state, &words(stride));
            }
        }
        Self { bytes, states }
    }

    /// The bytes of the input that the hash reads only once. Its start also reads the first stride,
    /// and its end may read the last.
    pub fn resumable(&self) -> Range<usize> {
        SEED_LEN + STRIDE..SEED_LEN + self.states.len().saturating_sub(1) * STRIDE
    }

    /// The one of `bits` whose flip gives the hash `wanted`. There are at most [`LANES`] of them,
    /// in ascending order, and all lie in [`Self::resumable`].
    pub fn find(&self, bits: &[usize], wanted: u128) -> Option<usize> {
        let stride_of = |bit: usize| (bit / 8 - SEED_LEN) / STRIDE;
        let mut lanes = [[Wrapping(0); LANES]; 7];
        let mut done = stride_of(*bits.first()?);
        for (lane, &bit) in bits.iter().enumerate() {
            // A lane holds nothing of use until the others have passed its stride.
            let index = stride_of(bit);
            advance_lanes(&mut lanes, &self.bytes[done * STRIDE..(index + 1) * STRIDE]);
            done = index + 1;
            let mut stride: Stride = words(&self.bytes[index * STRIDE..]);
            stride[(bit / 8 - SEED_LEN) % STRIDE / 8] ^= 1 << (bit % 64);
            for (all, word) in lanes.iter_mut().zip(advance_one(self.states[index], &stride)) {
                all[lane] = word;
            }
        }
        advance_lanes(&mut lanes, &self.bytes[done * STRIDE..]);
        let hash = |lane: usize| finish(core::array::from_fn(|at| lanes[at][lane]), self.bytes);
        (0..bits.len()).find(|&lane| hash(lane) == wanted).map(|lane| bits[lane])
    }
}

#[inline(always)]
fn words<const COUNT: usize>(bytes: &[u8]) -> [Word; COUNT] {
    let mut words = [Wrapping(0); COUNT];
    for (word, &chunk) in words.iter_mut().zip(bytes[..8 * COUNT].as_chunks().0) {
        *word = Wrapping(u64::from_le_bytes(chunk));
    }
    words
}

#[inline(always)]
fn rotate(word: Word, bits: u32) -> Word {
    Wrapping(word.0.rotate_right(bits))
}

fn start([seed, y]: [Word; 2], first: &Stride, len: usize) -> State {
    let (x, z) = (seed ^ K3, Wrapping(len as u64) * K1);
    let v0 = rotate(y ^ K1, 49) * K1 + first[0];
    let v1 = rotate(v0, 42) * K1 + first[1];
    [x, y, z, v0, v1, rotate(y + z, 35) * K1 + x, rotate(x + first[11], 53) * K1]
}

/// Mixes four words of input into two of state.
#[inline(always)]
fn mix(a: Word, b: Word, [first, second, third, last]: [Word; 4]) -> (Word, Word) {
    let early = a + first;
    let late = early + (second + third);
    (late + last, rotate(b + early + last, 21) + rotate(late, 44) + early)
}

/// Takes in half a stride.
#[inline(always)]
fn round([x, y, z, v0, v1, w0, w1]: State, [a, b, c, d, e, f, g, h]: [Word; 8]) -> State {
    let x = (rotate(x + y + v0 + c, 37) * K1) ^ w1;
    let y = (rotate(y + v1 + g, 42) * K1) ^ v0;
    let z = rotate(z ^ w0, 33);
    let (v0, v1) = mix(v1 * K1, x + w0, [a, b, c, d]);
    let (w0, w1) = mix(z + w1, y, [e, f, g, h]);
    [z, y, x, v0, v1, w0, w1]
}

#[inline(always)]
fn advance(state: State, stride: &Stride) -> State {
    let [a, b, c, d, e, f, g, h, second @ ..] = *stride;
    round(round(state, [a, b, c, d, e, f, g, h]), second)
}

/// The one copy of [`advance`] for all callers but the hot loop.
#[inline(never)]
fn advance_one(state: State, stride: &Stride) -> State {
    advance(state, stride)
}

/// Takes the whole strides of `bytes` into every lane.
fn advance_lanes(lanes: &mut [[Word; LANES]; 7], bytes: &[u8]) {
    with_widest_vectors(
        #[inline(always)]
        move || {
            let [x, y, z, v0, v1, w0, w1] = lanes;
            for stride in bytes.chunks_exact(STRIDE) {
                let stride = words(stride);
                let mut i = 0;
                while i < LANES {
                    [x[i], y[i], z[i], v0[i], v1[i], w0[i], w1[i]] =
                        advance([x[i], y[i], z[i], v0[i], v1[i], w0[i], w1[i]], &stride);
                    i += 1;
                }
            }
        },
    );
}

/// Takes in what follows the last stride, backwards from the end, and gives the hash as a block
/// stores it.
fn finish([mut x, mut y, z, mut v0, mut v1, mut w0, w1]: State, bytes: &[u8]) -> u128 {
    y += rotate(w0, 37) * K0 + z;
    x += rotate(v0 + z, 49) * K0;
    for count in 1..=(bytes.len() % STRIDE).div_ceil(32) {
        let tail: [Word; 4] = words(&bytes[bytes.len() - 32 * count..]);
        y = rotate(y - x, 42) * K0 + v1;
        w0 += tail[2];
        x = rotate(x, 49) * K0 + w0;
        w0 += v0;
        (v0, v1) = mix(v0, v1, tail);
    }
    let (x, y) = (fold(x, v0), fold(y, w0));
    let (low, high) = (fold(x + v1, w1) + y, fold(x + w1, y + v1));
    u128::from(high.0) << 64 | u128::from(low.0)
}

fn fold(low: Word, high: Word) -> Word {
    let scramble = |word: Word| (word * K_FINAL) ^ ((word * K_FINAL) >> 47);
    scramble(high ^ scramble(low ^ high)) * K_FINAL
}

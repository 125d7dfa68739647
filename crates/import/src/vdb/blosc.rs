//! Blosc's chunks of version 1, as both libraries write them: LZ4 over shuffled bytes.

use super::stream::{Checked, part};

const HEADER: usize = 16;
const SHUFFLED: u8 = 1;
const STORED: u8 = 2;
const UNSPLIT: u8 = 16;
/// The flags of bit shuffling and of the codec, and what they are for LZ4.
const CODEC: [u8; 2] = [0xe4, 0x20];

/// It must hold `most` bytes or fewer.
pub fn decompress(chunk: &[u8], most: usize) -> Checked<Vec<u8>> {
    let damaged = || "its Blosc data is damaged".to_owned();
    let slice = |at: usize, len: usize| chunk.get(at..at + len).ok_or_else(damaged);
    let word = |at: usize| slice(at, 4).map(|bytes| u32::from_le_bytes(part(bytes, 0)) as usize);
    let (len, block_len) = (word(4)?, word(8)?.max(1));
    let (flags, width) = (chunk[2], usize::from(chunk[3]).max(1));
    // LZ4 shrinks nothing by more than this.
    if len > most || len > 256 * chunk.len() {
        return Err(damaged());
    }
    if flags & STORED != 0 {
        return slice(HEADER, len).map(Vec::from);
    }
    if flags & CODEC[0] != CODEC[1] {
        return Err("of Blosc's codecs, only LZ4 is supported".into());
    }
    let (mut all, mut shuffled) = (vec![0; len], vec![0; block_len.min(len)]);
    for (index, block) in all.chunks_mut(block_len).enumerate() {
        let (mut at, shuffled, count) =
            (word(HEADER + 4 * index)?, &mut shuffled[..block.len()], block.len() / width);
        let is_split = flags & UNSPLIT == 0 && width <= 16 && count >= 128 && block.len() == block_len;
        for piece in shuffled.chunks_mut(if is_split { count } else { block.len() }) {
            let packed = slice(at + 4, word(at)?)?;
            if packed.len() == piece.len() {
                piece.copy_from_slice(packed);
            } else if lz4_flex::block::decompress_into(packed, piece).ok() != Some(piece.len()) {
                return Err(damaged());
            }
            at += 4 + packed.len();
        }
        block.copy_from_slice(shuffled);
        for (byte, plane) in
            shuffled.chunks(count.max(1)).take(width).enumerate().filter(|_| flags & SHUFFLED != 0)
        {
            block.chunks_exact_mut(width).zip(plane).for_each(|(value, &own)| value[byte] = own);
        }
    }
    Ok(all)
}

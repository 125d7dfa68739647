//! Capitals and digits of 3×5 dots, for labels.

/// With the space after it.
pub const WIDTH: usize = 4;
pub const HEIGHT: usize = 5;

const CHARACTERS: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ .-_/()+,:";
/// An octal digit for each row, from the top.
const GLYPHS: [u16; CHARACTERS.len()] = [
    0o75557, 0o26227, 0o71747, 0o71317, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717, 0o25755,
    0o65656, 0o34443, 0o65556, 0o74647, 0o74644, 0o34553, 0o55755, 0o72227, 0o11152, 0o55655, 0o44447,
    0o57755, 0o65555, 0o25552, 0o65644, 0o25563, 0o65655, 0o34216, 0o72222, 0o55557, 0o55552, 0o55775,
    0o55255, 0o55222, 0o71247, 0o00000, 0o00002, 0o00700, 0o00007, 0o11244, 0o12221, 0o42224, 0o02720,
    0o00024, 0o02020,
];
/// A question mark.
const UNKNOWN: u16 = 0o61202;

/// The columns and the rows of the dots of a line.
pub fn dots(line: impl Iterator<Item = char>) -> impl Iterator<Item = [usize; 2]> {
    line.enumerate().flat_map(|(place, character)| {
        let glyph = CHARACTERS.find(character.to_ascii_uppercase()).map_or(UNKNOWN, |index| GLYPHS[index]);
        let dots = (0..3 * HEIGHT).filter(move |dot| glyph >> (3 * HEIGHT - 1 - dot) & 1 != 0);
        dots.map(move |dot| [place * WIDTH + dot % 3, dot / 3])
    })
}

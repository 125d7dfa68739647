//! The header of a PLY file: its encoding, elements and properties.

use louver_scene::error::Result;

use crate::flaws::Flaws;
use crate::text::{Words, parse_number};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

pub struct Property {
    pub name: String,
    /// The type of the length, if this is a list.
    pub length: Option<Scalar>,
    pub value: Scalar,
}

pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// From MeshLab's `comment TextureFile`.
    pub textures: Vec<String>,
    pub flaws: Flaws,
}

impl Scalar {
    fn parse(word: &str) -> Option<Self> {
        Some(match word {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "int64" => Self::I64,
            "uint64" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return None,
        })
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

impl Header {
    /// Leaves `words` just after `end_header`.
    pub fn read(words: &mut Words) -> Result<Self> {
        words.keyword("ply")?;
        let (mut encoding, mut elements, mut textures) = (None, Vec::<Element>::new(), Vec::new());
        let mut flaws = Flaws::default();
        loop {
            match (words.next(), elements.last_mut(), encoding) {
                (Some("end_header"), _, Some(encoding)) => {
                    return Ok(Self { encoding, elements, textures, flaws });
                }
                (Some("format"), ..) => {
                    encoding = Some(words.parse(
                        "`ascii`, `binary_little_endian` or `binary_big_endian`",
                        |word| match word {
                            "ascii" => Some(Encoding::Ascii),
                            "binary_little_endian" => Some(Encoding::LittleEndian),
                            "binary_big_endian" => Some(Encoding::BigEndian),
                            _ => None,
                        },
                    )?);
                    words
                        .parse("the version, 1.0", |word| (parse_number(word) == Some(1.0)).then_some(()))?;
                }
                (Some("comment" | "obj_info"), ..) => {
                    if let Some(mut line) = words.line()
                        && line.next().is_some_and(|word| word.eq_ignore_ascii_case("TextureFile"))
                    {
                        textures.push(line.remainder().to_owned());
                    }
                }
                (Some("element"), ..) => elements.push(Element {
                    name: words.parse("the element's name", Some)?.to_owned(),
                    count: words.parse("the number of elements", |word| word.parse().ok())?,
                    properties: Vec::new(),
                }),
                (Some("property"), Some(element), _) => element.properties.push(Property::read(words)?),
                // Old exporters leave out `comment`.
                (Some(word), ..)
                    if !matches!(word, "property" | "end_header") && parse_number(word).is_none() =>
                {
                    flaws.add_unreadable(
                        words.expected("`element`, `property`, `comment` or `end_header`", Some(word)),
                    )?;
                    words.line();
                }
                (other, _, None) => return Err(words.expected("`format`", other)),
                (other, None, _) => return Err(words.expected("`element`", other)),
                (other, ..) => {
                    return Err(words.expected("`element`, `property`, `comment` or `end_header`", other));
                }
            }
        }
    }
}

impl Property {
    fn read(words: &mut Words) -> Result<Self> {
        let is_list = words.peek() == Some("list") && words.next().is_some();
        let mut scalar = || words.parse("a type such as `float`, `int` or `uchar`", Scalar::parse);
        let (length, value) = (is_list.then(&mut scalar).transpose()?, scalar()?);
        Ok(Self { name: words.parse("the property's name", Some)?.to_owned(), length, value })
    }
}

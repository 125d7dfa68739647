//! The elements of an XML file, one after another. Namespaces do not count.

use std::fmt::Display;
use std::ops::Range;
use std::str::FromStr;

use louver_scene::error::{Error, Result, quoted};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::text::Text;

pub struct Element<'a> {
    file: &'a Text<'a>,
    tag: BytesStart<'a>,
    span: Range<usize>,
}

pub fn for_each(file: &Text, mut visit: impl FnMut(&Element) -> Result<()>) -> Result<()> {
    let (mut reader, mut depth) = (Reader::from_str(&file.content), 0usize);
    loop {
        let start = reader.buffer_position();
        let event = reader.read_event();
        let end = file.content.floor_char_boundary(reader.buffer_position());
        let span = file.content.floor_char_boundary(start).min(end)..end;
        depth += usize::from(matches!(event, Ok(Event::Start(_))));
        match event {
            Ok(Event::Start(tag) | Event::Empty(tag)) => visit(&Element { file, tag, span })?,
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            Ok(Event::Eof) if depth > 0 => return Err(file.error_at(span, "the file is truncated")),
            Ok(Event::Eof) => return Ok(()),
            Ok(_) => {}
            Err(cause) => return Err(file.error_at(span, cause)),
        }
    }
}

impl Element<'_> {
    pub fn name(&self) -> &[u8] {
        self.tag.local_name().into_inner()
    }

    pub fn error(&self, cause: impl Display) -> Error {
        self.file.error_at(self.span.clone(), cause)
    }

    /// What `parse` makes of each of these attributes, in one pass.
    pub fn parse<T, const N: usize>(
        &self,
        names: [&str; N],
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<[Option<T>; N]> {
        let mut values = [const { None }; N];
        for attribute in self.tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|cause| self.error(cause))?;
            let key = attribute.key.local_name();
            let Some(index) = names.iter().position(|name| name.as_bytes() == key.as_ref()) else { continue };
            let text = attribute.unescape_value().map_err(|cause| self.error(cause))?;
            let refusal = || self.error(format_args!("`{}` cannot be {}", names[index], quoted(&text)));
            values[index] = Some(parse(text.trim()).ok_or_else(refusal)?);
        }
        Ok(values)
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.parse([name], |text| Some(text.into())).map(|[text]| text)
    }

    pub fn numbers<T: FromStr, const N: usize>(&self, names: [&str; N]) -> Result<[Option<T>; N]> {
        self.parse(names, |text| text.parse().ok())
    }

    pub fn require<T: FromStr + Default, const N: usize>(&self, names: [&str; N]) -> Result<[T; N]> {
        let values = self.numbers(names)?;
        match values.iter().position(Option::is_none) {
            Some(index) => Err(self.error(format_args!("`{}` is missing", names[index]))),
            None => Ok(values.map(Option::unwrap_or_default)),
        }
    }

    /// Numbers with spaces between them.
    pub fn list<T: FromStr>(&self, name: &str) -> Result<Vec<T>> {
        let [list] =
            self.parse([name], |text| text.split_whitespace().map(|word| word.parse().ok()).collect())?;
        Ok(list.unwrap_or_default())
    }
}

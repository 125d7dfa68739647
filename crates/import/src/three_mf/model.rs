//! One model part of a package, as it is written.

use std::collections::HashMap;

use glam::{DAffine3, DVec3, Vec2, Vec3};
use louver_scene::error::{Result, Warnings};
use louver_scene::math::NONE;
use louver_scene::picture::color::srgb_levels;
use louver_scene::scene::Wrap;

use super::xml::{self, Element};
use crate::text::Text;

const UNITS: [(&str, f64); 6] = [
    ("micron", 1e-6),
    ("millimeter", 1e-3),
    ("centimeter", 1e-2),
    ("inch", 0.0254),
    ("foot", 0.3048),
    ("meter", 1.0),
];

#[derive(Default)]
pub struct Model {
    pub metres: f64,
    pub objects: HashMap<u32, Object>,
    pub groups: HashMap<u32, Group>,
    pub pictures: HashMap<u32, Picture>,
    pub build: Vec<Reference>,
}

#[derive(Default)]
pub struct Object {
    pub name: String,
    /// A slicer's modifiers are not.
    pub is_printed: bool,
    /// A group, and an index into it.
    pub property: [Option<u32>; 2],
    pub positions: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle: its group, or `NONE`; and an index into that for each corner.
    pub properties: Vec<(u32, [u32; 3])>,
    pub components: Vec<Reference>,
}

/// A build item or a component.
pub struct Reference {
    pub part: Option<String>,
    pub object: u32,
    pub transform: DAffine3,
}

/// The properties that triangles choose among.
pub enum Group {
    /// Linear.
    Colors(Vec<Vec3>),
    Coordinates {
        picture: u32,
        uvs: Vec<Vec2>,
    },
    /// Each entry has an index into each of these groups.
    Layers {
        groups: Vec<u32>,
        entries: Vec<Vec<u32>>,
    },
}

pub struct Picture {
    pub name: String,
    pub wrap: [Wrap; 2],
    pub is_nearest: bool,
}

/// `#RRGGBB`, and perhaps an alpha, which no printer heeds.
fn color(text: &str) -> Option<Vec3> {
    let levels = u32::from_str_radix(text.strip_prefix('#')?.get(..6)?, 16).ok()?;
    Some([16, 8, 0].map(|shift| srgb_levels()[usize::from((levels >> shift) as u8)]).into())
}

impl Reference {
    fn read(element: &Element) -> Result<Self> {
        let transform = match element.list::<f64>("transform")?[..] {
            [] => DAffine3::IDENTITY,
            ref numbers if numbers.len() == 12 => DAffine3::from_cols_slice(numbers),
            _ => return Err(element.error("a transform must have 12 numbers")),
        };
        let [object] = element.require(["objectid"])?;
        Ok(Self { part: element.text("path")?, object, transform })
    }
}

impl Object {
    fn read(element: &Element) -> Result<Self> {
        Ok(Self {
            name: element.text("name")?.unwrap_or_default(),
            is_printed: element.text("type")?.is_none_or(|kind| kind != "other"),
            property: element.numbers(["pid", "pindex"])?,
            ..Self::default()
        })
    }

    fn add_triangle(&mut self, element: &Element) -> Result<()> {
        let [Some(a), Some(b), Some(c), group, first, second, third] =
            element.numbers(["v1", "v2", "v3", "pid", "p1", "p2", "p3"])?
        else {
            return Err(element.error("a triangle needs `v1`, `v2` and `v3`"));
        };
        let (group, first) = match first {
            Some(first) => (group.or(self.property[0]), first),
            None => (self.property[0], self.property[1].unwrap_or(0)),
        };
        self.triangles.push([a, b, c]);
        self.properties
            .push((group.unwrap_or(NONE), [first, second.unwrap_or(first), third.unwrap_or(first)]));
        Ok(())
    }
}

impl Model {
    pub fn read(text: &Text, warnings: &mut Warnings) -> Result<Self> {
        let mut model = Self { metres: 1e-3, ..Self::default() };
        let (mut object, mut group, mut ingredients) = ((NONE, Object::default()), NONE, Vec::new());
        xml::for_each(text, |element| {
            let id = || element.require(["id"]).map(|[id]: [u32; 1]| id);
            let mut begin =
                |model: &mut Self, kind| id().map(|id| _ = (group = id, model.groups.insert(id, kind)));
            match element.name() {
                b"vertex" => object.1.positions.push(element.require(["x", "y", "z"])?.into()),
                b"triangle" => object.1.add_triangle(element)?,
                b"component" => object.1.components.push(Reference::read(element)?),
                b"item" => model.build.push(Reference::read(element)?),
                b"object" => {
                    model.objects.extend([std::mem::replace(&mut object, (id()?, Object::read(element)?))])
                }
                b"model" => {
                    let [unit] =
                        element.parse(["unit"], |name| UNITS.iter().find(|(own, _)| *own == name))?;
                    model.metres = unit.map_or(model.metres, |unit| unit.1);
                }
                b"texture2d" => _ = model.pictures.insert(id()?, Picture::read(element)?),
                b"basematerials" | b"colorgroup" => begin(&mut model, Group::Colors(Vec::new()))?,
                b"texture2dgroup" => {
                    let [picture] = element.require(["texid"])?;
                    begin(&mut model, Group::Coordinates { picture, uvs: Vec::new() })?;
                }
                b"multiproperties" => {
                    begin(&mut model, Group::Layers { groups: element.list("pids")?, entries: Vec::new() })?
                }
                b"compositematerials" => {
                    let (base, indices) =
                        (element.require(["matid"])?[0], element.list::<usize>("matindices")?);
                    let colors = if let Some(Group::Colors(colors)) = model.groups.get(&base) {
                        &colors[..]
                    } else {
                        &[]
                    };
                    ingredients = indices
                        .iter()
                        .map(|&index| colors.get(index).copied().unwrap_or(Vec3::ONE))
                        .collect();
                    begin(&mut model, Group::Colors(Vec::new()))?;
                }
                b"beamlattice" | b"slicestack" | b"displacementmesh" | b"booleanshape" | b"volumedata"
                | b"levelset" => {
                    let name = String::from_utf8_lossy(element.name());
                    warnings.add(format_args!(
                        "{}: `{name}` is not supported, and is left out",
                        text.path.display()
                    ));
                }
                _ => model.groups.get_mut(&group).map_or(Ok(()), |group| group.add(element, &ingredients))?,
            }
            Ok(())
        })?;
        model.objects.extend([object]);
        Ok(model)
    }
}

impl Group {
    /// `ingredients` are the colours that a composite mixes.
    fn add(&mut self, element: &Element, ingredients: &[Vec3]) -> Result<()> {
        match (self, element.name()) {
            (Self::Colors(colors), b"base" | b"color") => {
                let [shown, own] = element.parse(["displaycolor", "color"], color)?;
                colors.push(shown.or(own).unwrap_or(Vec3::ONE));
            }
            (Self::Colors(colors), b"composite") => {
                let shares = element.list::<f32>("values")?;
                let mix: Vec3 = ingredients.iter().zip(&shares).map(|(color, share)| color * share).sum();
                colors.push(
                    (mix / shares.iter().sum::<f32>())
                        .map(|level| if level >= 0.0 { level.min(1.0) } else { 1.0 }),
                );
            }
            (Self::Coordinates { uvs, .. }, b"tex2coord") => uvs.push(element.require(["u", "v"])?.into()),
            (Self::Layers { entries, .. }, b"multi") => entries.push(element.list("pindices")?),
            _ => {}
        }
        Ok(())
    }
}

impl Picture {
    fn read(element: &Element) -> Result<Self> {
        let wrap = |style: &str| match style {
            "wrap" => Some(Wrap::Repeat),
            "mirror" => Some(Wrap::Mirror),
            "clamp" | "none" => Some(Wrap::Clamp),
            _ => None,
        };
        let [name] = element.require(["path"])?;
        let wrap = element.parse(["tilestyleu", "tilestylev"], wrap)?.map(|own| own.unwrap_or(Wrap::Repeat));
        Ok(Self { name, wrap, is_nearest: element.text("filter")?.is_some_and(|filter| filter == "nearest") })
    }
}

use super::*;
use crate::bad_input::assert_refused;

const RELATIONSHIPS: &[u8] = br#"<Relationships><Relationship Target="/3D/a%20b.model"
    Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>"#;

/// A triangle that stands in the plane y = 0, around the origin.
fn object(attributes: &str, of_triangle: &str) -> String {
    let vertices = r#"<vertex x="-1" y="0" z="-1"/><vertex x="1" y="0" z="-1"/><vertex x="0" y="0" z="2"/>"#;
    let triangle = format!(r#"<triangle v1="0" v2="1" v3="2" {of_triangle}/>"#);
    format!(
        "<object id='1' {attributes}><mesh><vertices>{vertices}</vertices><triangles>{triangle}</triangles></mesh></object>"
    )
}

fn model(unit: &str, resources: &str, build: &str) -> String {
    let model = format!(
        "<?xml version='1.0'?>\n<model unit='{unit}'><resources>\n{resources}</resources><build>{build}</build></model>"
    );
    // As a seed for the fuzzer.
    Folder::new().write("a.model", &model);
    model
}

fn package(model: &str, other: &str) -> Vec<u8> {
    let picture = png([0, 0, 255]);
    zip_of(&[
        ("_rels/.rels", RELATIONSHIPS),
        ("3D/a b.model", model.as_bytes()),
        ("3D/Objects/o.model", other.as_bytes()),
        ("t.png", &picture),
    ])
}

#[test]
fn components_of_other_parts_are_placed_in_metres_with_z_up() {
    let assembly = "<object id='1' name='kit'><components><component p:path='/3D/Objects/o.model' objectid='1' \
        transform='2 0 0 0 1 0 0 0 1 0 5 0'/></components></object>";
    let build = "<item objectid='1'/><item objectid='1' transform='1 0 0 0 1 0 0 0 1 10 0 0'/>";
    let folder = Folder::new();
    folder.write(
        "a.3mf",
        package(&model("centimeter", assembly, build), &model("centimeter", &object("", ""), "")),
    );
    let facts = info(&folder, "a.3mf", "");
    assert_bounds(&facts, [[-0.02, -0.01, -0.05], [0.12, 0.02, -0.05]], 1e-9);
    assert_eq!([&facts["scene"]["triangles"], &facts["scene"]["meshes"]], [2, 1]);
    assert_eq!(facts["ids"]["2"], "kit");
}

#[test]
fn colours_and_textures_come_from_objects_triangles_and_corners() {
    let groups = "<basematerials id='2'><base displaycolor='#FF0000'/><base displaycolor='#00BC00FF'/></basematerials>\
        <m:colorgroup id='3'><m:color color='#FF0000'/><m:color color='#0000FF'/></m:colorgroup>\
        <m:texture2d id='4' path='/t.png'/><m:texture2dgroup id='5' texid='4'><m:tex2coord u='0' v='0'/></m:texture2dgroup>\
        <m:compositematerials id='6' matid='2' matindices='0 1'><m:composite values='1 1'/></m:compositematerials>\
        <m:multiproperties id='7' pids='2 3'><m:multi pindices='0 1'/></m:multiproperties>";
    let folder = Folder::new();
    for (of_triangle, expected) in [
        ("", [0.0, 0.5, 0.0]),
        ("p1='0'", [1.0, 0.0, 0.0]),
        ("pid='3' p1='0' p2='0' p3='1'", [0.667, 0.0, 0.333]),
        ("pid='5' p1='0'", [0.0, 0.0, 1.0]),
        ("pid='6' p1='0'", [0.5, 0.25, 0.0]),
        ("pid='7' p1='0'", [0.0, 0.0, 1.0]),
    ] {
        let resources = groups.to_owned() + &object("pid='2' pindex='1'", of_triangle);
        folder.write("a.3mf", package(&model("meter", &resources, "<item objectid='1'/>"), ""));
        assert_near(probe(&folder, "a.3mf", "albedo", [0.0; 2], "--strict"), expected, 0.05);
    }
}

#[test]
fn a_bad_package_is_refused_with_its_cause() {
    let refused = |resources: &str, saying| {
        assert_refused("a.3mf", package(&model("meter", resources, "<item objectid='1'/>"), ""), saying)
    };
    refused(&object("", "").replace("x=\"1\"", "x=\"one\""), &["a b.model:3", "`x` cannot be"]);
    refused("", &["object 1", "not defined"]);
    refused(
        "<object id='1'><components><component objectid='1'/></components></object>",
        &["limit", "components"],
    );
    assert_refused("a.3mf", package("<model><resources>", ""), &["truncated"]);
    assert_refused("a.3mf", zip_of(&[("a.txt", b"")]), &["not a 3MF file"]);
}

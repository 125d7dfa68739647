use super::*;
use crate::bad_input::assert_refused;

/// A triangle around the origin in the plane z = 0, on the model 2. `settings` are global.
fn fbx(settings: &str, of_model: &str, objects: &str, connections: &str) -> String {
    let connections: String =
        connections.split(';').filter(|own| !own.is_empty()).map(|own| format!("C: {own}\n")).collect();
    format!(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\n\
        GlobalSettings: {{\nProperties70: {{\n{settings}\n}}\n}}\nObjects: {{\n\
        Geometry: 1, 'Geometry::', 'Mesh' {{\nVertices: *9 {{\na: -1,-1,0,1,-1,0,0,2,0\n}}\nPolygonVertexIndex: *3 {{\na: 0,1,-3\n}}\n}}\n\
        Model: 2, 'Model::part', 'Mesh' {{\nProperties70: {{\n{of_model}\n}}\n}}\n{objects}\n}}\n\
        Connections: {{\nC: 'OO',2,0\nC: 'OO',1,2\n{connections}}}\n"
    )
    .replace('\'', "\"")
}

fn properties(all: &[(&str, &str)]) -> String {
    all.iter().map(|(name, value)| format!("P: '{name}', '', '', 'A',{value}\n")).collect()
}

fn object(head: &str, own: &[(&str, &str)], rest: &str) -> String {
    format!("{head} {{\n{rest}\nProperties70: {{\n{}}}\n}}\n", properties(own))
}

fn metres() -> String {
    properties(&[("UnitScaleFactor", "100")])
}

#[test]
fn units_axes_pivots_and_instances_are_honoured() {
    let folder = Folder::new();
    let z_up = properties(&[
        ("UpAxis", "2"),
        ("UpAxisSign", "1"),
        ("CoordAxis", "0"),
        ("CoordAxisSign", "1"),
        ("FrontAxis", "1"),
        ("FrontAxisSign", "-1"),
        ("UnitScaleFactor", "10"),
    ]);
    assert_bounds(
        &info(folder.write("a.fbx", fbx(&z_up, "", "", "")), "a.fbx", ""),
        [[-0.1, 0.0, -0.2], [0.1, 0.0, 0.1]],
        1e-7,
    );

    let turned = properties(&[
        ("RotationPivot", "1,0,0"),
        ("Lcl Rotation", "0,0,180"),
        ("GeometricTranslation", "0,0,3"),
    ]);
    let copy = object("Model: 3, 'Model::copy', 'Mesh'", &[("Lcl Translation", "0,0,-1")], "");
    let facts = info(folder.write("a.fbx", fbx(&metres(), &turned, &copy, "'OO',3,2;'OO',1,3")), "a.fbx", "");
    assert_bounds(&facts, [[1.0, -2.0, -1.0], [3.0, 1.0, 3.0]], 1e-6);
    assert_eq!([&facts["scene"]["meshes"], &facts["scene"]["instances"]], [1, 2]);
    assert_eq!(facts["ids"]["2"], "copy");
}

#[test]
fn a_take_moves_a_bone_and_its_skin() {
    let identity = "*16 {\na: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1\n}";
    let cluster = format!(
        "Indexes: *1 {{\na: 2\n}}\nWeights: *1 {{\na: 1\n}}\nTransform: {identity}\nTransformLink: {identity}"
    );
    let curve = "KeyTime: *2 {\na: 0,46186158000\n}\nKeyValueFloat: *2 {\na: 0,4\n}\nKeyAttrFlags: *1 {\na: 4\n}\n\
        KeyAttrDataFloat: *4 {\na: 0,0,0,0\n}\nKeyAttrRefCount: *1 {\na: 2\n}";
    let objects = [
        object("Model: 3, 'Model::bone', 'LimbNode'", &[], ""),
        object("Deformer: 4, 'Deformer::', 'Skin'", &[], ""),
        object("Deformer: 5, 'SubDeformer::', 'Cluster'", &[], &cluster),
        object("AnimationStack: 6, 'AnimStack::rise', ''", &[], ""),
        object("AnimationLayer: 7, 'AnimLayer::', ''", &[], ""),
        object("AnimationCurveNode: 8, 'AnimCurveNode::T', ''", &[("d|Y", "0")], ""),
        object("AnimationCurve: 9, 'AnimCurve::', ''", &[], curve),
    ];
    let links =
        "'OO',3,0;'OO',4,1;'OO',5,4;'OO',3,5;'OO',7,6;'OO',8,7;'OP',8,3,'Lcl Translation';'OP',9,8,'d|Y'";
    let folder = Folder::new();
    let facts =
        info(folder.write("a.fbx", fbx(&metres(), "", &objects.concat(), links)), "a.fbx", "--time 0.25");
    assert_bounds(&facts, [[-1.0, -1.0, 0.0], [1.0, 3.0, 0.0]], 1e-5);
    assert_eq!(facts["animations"][0], "rise");
}

#[test]
fn a_material_has_its_colour_or_its_texture() {
    let material = object(
        "Material: 3, 'Material::paint', ''",
        &[("DiffuseColor", "1,0,0"), ("DiffuseFactor", "0.5")],
        "ShadingModel: 'lambert'",
    );
    let objects = material + &object("Texture: 4, 'Texture::', ''", &[], "RelativeFilename: 'old\\T.png'");
    let folder = Folder::new();
    folder.write("t.png", png([0, 255, 0]));
    for (links, expected) in
        [("'OO',3,2", [0.5, 0.0, 0.0]), ("'OO',3,2;'OP',4,3,'DiffuseColor'", [0.0, 1.0, 0.0])]
    {
        folder.write("a.fbx", fbx(&metres(), "", &objects, links));
        assert_near(probe(&folder, "a.fbx", "albedo", [0.0; 2], "--strict"), expected, 1e-3);
    }
}

#[test]
fn a_camera_looks_along_x_and_a_light_along_minus_y() {
    let objects = [
        object("Material: 3, 'Material::paint', ''", &[("DiffuseColor", "1,1,1")], "ShadingModel: 'lambert'"),
        object(
            "Model: 4, 'Model::eye', 'Camera'",
            &[("Lcl Translation", "0,0,5"), ("Lcl Rotation", "0,90,0")],
            "",
        ),
        object(
            "NodeAttribute: 5, 'NodeAttribute::', 'Camera'",
            &[("ApertureMode", "2"), ("FieldOfView", "10")],
            "",
        ),
        object("Model: 6, 'Model::sun', 'Light'", &[("Lcl Rotation", "90,0,0")], ""),
        object(
            "NodeAttribute: 7, 'NodeAttribute::', 'Light'",
            &[("LightType", "1"), ("Intensity", "50"), ("Color", "1,1,1")],
            "",
        ),
    ];
    let folder = Folder::new();
    folder.write(
        "a.fbx",
        fbx(&metres(), "", &objects.concat(), "'OO',3,2;'OO',4,0;'OO',5,4;'OO',6,0;'OO',7,6"),
    );
    assert!((info(&folder, "a.fbx", "")["camera"]["fov"].as_f64().unwrap() - 10.0).abs() < 1e-6);
    assert_near(folder.render("a.fbx", "--integrator path --size 3 --spp 4").middle(), [0.5; 3], 1e-3);
}

#[test]
fn a_bad_file_is_refused() {
    let whole = fbx("", "", "", "");
    assert_refused("a.fbx", &whole[..whole.len() / 2], &["cannot read it as FBX"]);
    assert_refused("a.fbx", b"Kaydara FBX Binary  \0\x1a\0\xe8\x1c\0\0\xff\xff", &["cannot read it as FBX"]);
}

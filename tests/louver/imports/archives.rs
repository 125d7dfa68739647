use super::*;
use crate::bad_input::assert_refused;

const OBJ: &[u8] = b"mtllib M.MTL\nusemtl a\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n";

#[test]
fn the_model_in_an_archive_finds_its_files() {
    let (folder, green) = (Folder::new(), png([0, 255, 0]));
    let library = b"newmtl a\nmap_Kd C:\\Users\\me\\skin.png";
    let inner = zip_of(&[
        ("toy/m.obj", OBJ),
        ("toy/m.mtl", library),
        ("toy/m.stl", b"x"),
        ("__MACOSX/._a.glb", b"x"),
    ]);
    folder.write(
        "a.zip",
        zip_of(&[("source/toy.zip", &inner), ("textures/skin.png", &green), ("notes.toml", b"x")]),
    );
    folder.write("a.toml", "[[shapes]]\ntype = 'mesh'\nfile = 'a.zip'");
    for file in ["a.zip", "a.toml"] {
        assert_near(probe(&folder, file, "albedo", [0.0; 2], "--strict"), [0.0, 1.0, 0.0], 0.05);
    }
}

#[test]
fn an_archive_reaches_nothing_outside_itself() {
    let folder = Folder::new();
    folder.write("secret.png", png([255, 0, 0]));
    for name in ["secret.png", "../secret.png", folder.path("secret.png").to_str().unwrap()] {
        let library = format!("newmtl a\nmap_Kd {name}");
        folder
            .write("a.zip", zip_of(&[("m.obj", OBJ), ("m.mtl", library.as_bytes()), ("../made.png", b"x")]));
        folder
            .run("render", "a.zip", "--size 4 --allow-path . -o a.png")
            .exits(0, &["cannot find the texture"]);
    }
    assert!(!folder.path("made.png").exists() && !folder.path("../made.png").exists());
}

#[test]
fn a_bad_archive_is_refused_with_its_cause() {
    assert_refused(
        "a.zip",
        zip_of(&[("a.txt", b"x"), ("a.blend", b"x")]),
        &["no model", "a.blend", "export it as glTF"],
    );
    assert_refused("a.zip", b"PK", &["cannot unpack"]);
    // The directory gives each file's size 24 bytes into its entry.
    let with_size = |size: u32| {
        let mut zip = zip_of(&[("a.obj", OBJ)]);
        let entry = zip.windows(4).position(|four| four == b"PK\x01\x02").unwrap();
        zip[entry + 24..][..4].copy_from_slice(&size.to_le_bytes());
        zip
    };
    assert_refused("a.zip", with_size(1 << 30), &["unpacks past the limit"]);
    assert_refused("a.zip", with_size(5), &["a.obj"]);
}

#[test]
fn of_several_models_the_largest_is_shown_with_a_warning() {
    let folder = Folder::new();
    folder
        .write("a.zip", zip_of(&[("small.obj", TRIANGLE_OBJ.as_bytes()), ("box.obj", box_obj().as_bytes())]));
    let outcome = folder.run("info", "a.zip", "--json").exits(0, &["2 models", "box.obj"]);
    assert_eq!(outcome.json()["scene"]["triangles"], 12);
}

#[test]
fn any_model_may_be_gzipped() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(OBJ).unwrap();
    let folder = Folder::new();
    folder.write("a.obj.gz", packed.finish().unwrap()).write("m.mtl", "newmtl a\nKd 0 0 1");
    assert_near(probe(&folder, "a.obj.gz", "albedo", [0.0; 2], "--strict"), [0.0, 0.0, 1.0], 0.05);
}

#[test]
fn a_batch_passes_over_archives_with_no_model() {
    let folder = Folder::new();
    folder
        .write("in/a.zip", zip_of(&[("a.obj", TRIANGLE_OBJ.as_bytes())]))
        .write("in/b.zip", zip_of(&[("b.png", b"x")]));
    folder
        .run("batch", "in", "--out-dir set --views 1 --size 4 --spp 1")
        .exits(0, &["1 model rendered", "0 failed"]);
}

#[test]
fn a_foreign_format_gets_advice() {
    assert_refused("a.blend", "", &["does not read .blend", "blender -b"]);
    assert_refused("a.STEP", "", &["FreeCAD"]);
}

//! Product and engineering pictures: the side that is shown, the floor, several parts, clay, edges and cuts.

use crate::path::pfm;
use crate::support::*;

const ABOVE: &str = "--eye 1,9,2 --look-at 1,0,2 --up 0,0,-1 --ortho 8 --spp 1";

/// The share of the width that lies left of anything, and of the height above it.
fn margins(picture: &Picture) -> [f64; 2] {
    let covered = || (0..picture.pixels.len()).filter(|&at| picture.pixels[at] != picture.pixels[0]);
    let least = [covered().map(|at| at % picture.width).min(), covered().map(|at| at / picture.width).min()];
    least.map(|pixels| pixels.unwrap() as f64 / picture.width as f64)
}

fn aov(folder: &Folder, scene: &str, name: &str, flags: &str) -> Picture {
    folder.render(scene, &format!("--aov {name}=aov.pfm {flags}"));
    Picture::from_pfm(&folder.read("aov.pfm"))
}

#[test]
fn angles_and_a_margin_steer_the_framing() {
    let folder = Folder::new();
    folder.write("box.obj", box_obj());
    for (flags, expected) in [
        ("--azimuth 0 --elevation 0", [0., 0., 1.]),
        ("--azimuth 90 --elevation 0", [1., 0., 0.]),
        ("--azimuth 180 --elevation -90", [0., -1., 0.]),
        ("--azimuth 0 --elevation 0 --up=-y", [0., 0., -1.]),
        ("--azimuth 0 --elevation 0 --up z", [0., -1., 0.]),
    ] {
        assert_near(aov(&folder, "box.obj", "normal", flags).middle(), expected, 1e-6);
    }
    for margin in [0.03125, 0.25] {
        let [_, above] =
            margins(&folder.render("box.obj", &format!("--azimuth 0 --elevation 0 --margin {margin}")));
        assert!((above - margin).abs() <= 1.0 / 64.0, "{above}");
    }
    assert!(
        folder.render(STARTER, "--spp 1 --azimuth 25")
            == folder.render(STARTER, "--spp 1 --auto-frame --azimuth 25")
    );
    folder.run("render", "box.obj", "--elevation 10,20").exits(2, &["only in a batch"]);
    folder.run("render", "box.obj", "--elevation 10 --eye 5,5,5").exits(2, &["for framing"]);
}

#[test]
fn the_environment_turns_and_brightens() {
    let folder = Folder::new();
    folder.write("box.obj", box_obj()).write(
        "sky.pfm",
        pfm(
            64,
            &Vec::from_iter(
                (0..2048u16).map(|at| [f32::from(at % 64) / 64.0, f32::from(at / 64) / 32.0, 0.5]),
            ),
        ),
    );
    let sky = |flags: &str| {
        folder
            .render(
                "box.obj",
                &format!("--integrator path --spp 1 --size 1 --env sky.pfm --fov 0.01 --eye 0,9,0 {flags}"),
            )
            .middle()
    };
    // Anticlockwise from above, what was ahead comes to the left.
    assert_near(
        sky("--look-at -1,9,0 --env-rotation 90 --env-strength 3"),
        sky("--look-at 0,9,-1").map(|value| 3.0 * value),
        2e-3,
    );
    let lit = |flags: &str| {
        folder.render("box.obj", &format!("--integrator path --spp 4 --size 4 {flags}")).middle()
    };
    assert_near(lit("--env-strength 0.5"), lit("").map(|value| value / 2.0), 1e-6);
}

#[test]
fn a_glossy_floor_adds_a_fading_reflection_and_nothing_else() {
    let folder = Folder::new();
    let scene = "[materials.red]\ntype = 'pbr'\nunlit = true\nbase_color = [1, 0, 0]\n\
        [[shapes]]\ntype = 'rectangle'\ncorner = [-1, 0, 0]\nedges = [[2, 0, 0], [0, 2, 0]]\nmaterial = 'red'";
    let flags = "--size 16 --spp 16384 --eye 0,4,8 --look-at 0,0,0 --ortho 4 --env 1,1,1";
    let see = |more: &str| folder.write("a.toml", scene).render("a.toml", &format!("{flags} {more}"));
    let (matte, glossy) = (see("--floor matte --background black"), see("--floor glossy --background black"));
    // At this angle the reflectance is 0.563, and the rows are 0.28 of height apart.
    for row in 8..16 {
        let fade = (1.0 - (row as f32 - 7.5) * 0.2795 / 2.0).max(0.0).powi(2);
        assert_near(glossy.at(8, row), [0.563 * fade, 0.0, 0.0], 0.012);
        assert_eq!((matte.at(8, row), glossy.at(1, row)), ([0.0; 3], [0.0; 3]));
    }
    // The alpha lays it over any background as a render on that would.
    folder
        .run(
            "render",
            "a.toml",
            &format!(
                "{flags} --floor glossy --background transparent -o a.exr --aov normal=n.pfm --aov mask=m.pfm"
            ),
        )
        .ok();
    let image = exr::prelude::read_first_flat_layer_from_file(folder.path("a.exr")).unwrap();
    let [alpha, red] = [0, 3].map(|channel| {
        image.layer_data.channel_data.list[channel].sample_data.value_by_flat_index(9 * 16 + 8).to_f32()
    });
    assert!(red > 0.1 && alpha > red);
    assert_near(
        see("--floor glossy --background white").at(8, 9),
        [red + 1.0 - alpha, 1.0 - alpha, 1.0 - alpha],
        1e-4,
    );
    assert!(["n.pfm", "m.pfm"].iter().all(|name| Picture::from_pfm(&folder.read(name)).at(8, 9) == [0.0; 3]));
}

#[test]
fn a_large_floor_does_not_shrink_the_subject() {
    let folder = Folder::new();
    let subject = "[[shapes]]\ntype = 'mesh'\nfile = 'box.obj'\n";
    folder
        .write("box.obj", box_obj())
        .write("plane.obj", "v -90 0 -90\nv -90 0 90\nv 90 0 90\nv 90 0 -90\nf 1 2 3 4");
    let camera = |scene: String| {
        folder.write("a.toml", scene).run("info", "a.toml", "--json").ok().json()["camera"]["position"]
            .clone()
    };
    let alone: [f32; 3] = serde_json::from_value(camera(subject.into())).unwrap();
    for (floor, is_left_out) in [
        ("type = 'rectangle'\ncorner = [-50, 0, -50]\nedges = [[0, 0, 100], [100, 0, 0]]", true),
        ("type = 'mesh'\nfile = 'plane.obj'", true),
        ("type = 'sphere'\ncenter = [0, -1000, 0]\nradius = 1000", true),
        ("type = 'rectangle'\ncorner = [-2, 0, -2]\nedges = [[0, 0, 8], [6, 0, 0]]", false),
        ("type = 'sphere'\ncenter = [200, 0, 0]\nradius = 100", false),
    ] {
        let position: [f32; 3] =
            serde_json::from_value(camera(format!("{subject}[[shapes]]\n{floor}"))).unwrap();
        assert_eq!((0..3).all(|axis| (position[axis] - alone[axis]).abs() < 1e-3), is_left_out, "{floor}");
    }
}

#[test]
fn several_files_keep_their_places_and_bare_ones_get_a_colour_each() {
    let folder = Folder::new();
    let square = |x: i32, color: &str| {
        format!(
            "v {x} 0 0 {color}\nv {x} 0 4 {color}\nv {0} 0 4 {color}\nv {0} 0 0 {color}\nf 1 2 3 4\n",
            x + 1
        )
    };
    folder.write("a.obj", square(-2, "")).write("b.obj", square(0, "")).write("c.obj", square(2, "0 1 0"));
    let flags = format!("b.obj c.obj {ABOVE} --integrator path --stats s.json --aov id");
    let albedo = aov(&folder, "a.obj", "albedo", &flags);
    let [a, b, c] = [12, 28, 44].map(|x| glam::Vec3::from(albedo.at(x, 32)));
    assert!(
        a.distance(b) > 0.3 && a.max_element() > 2.0 * a.min_element() && c == glam::Vec3::Y,
        "{a} {b} {c}"
    );
    assert_eq!(folder.json("s.json")["ids"], serde_json::json!({ "1": "a", "2": "b", "3": "c" }));
    let clay = aov(&folder, "a.obj", "albedo", &format!("{flags} --material 0.5,0.25,0"));
    assert!([12, 28, 44].iter().all(|&x| clay.at(x, 32) == [0.5, 0.25, 0.0]));
    folder.run("render", "a.obj", "b.obj --stats b.obj").exits(2, &["the input b.obj"]);

    // The first still moves, and the others stay.
    let hop = in_project("scenes/hop.gltf");
    let ids = |time| {
        aov(&folder, hop.to_str().unwrap(), "id", &format!("c.obj --eye 0,6,9 --look-at 0,1,0 --time {time}"))
    };
    let [before, after] = [0.0, 0.4].map(ids);
    let only = |picture: &Picture, id| Vec::from_iter(picture.pixels.iter().map(|pixel| pixel[0] == id));
    assert!(
        only(&before, 1.0) != only(&after, 1.0)
            && only(&before, 2.0) == only(&after, 2.0)
            && only(&after, 2.0).contains(&true)
    );
}

#[test]
fn a_wireframe_has_the_edges_of_the_files_faces() {
    let folder = Folder::new();
    folder.write("box.obj", box_obj()).write("box.stl", box_text_stl("0 0 0"));
    for integrator in ["path", "whitted"] {
        let flags = format!("{ABOVE} --size 32 --integrator {integrator} --material clay")
            .replace("--spp 1", "--spp 16");
        let darkening = |scene| {
            let [plain, wired] =
                ["", "--wireframe"].map(|more| folder.render(scene, &format!("{flags} {more}")));
            [(12, 16), (14, 18), (16, 15)].map(|(x, y)| {
                (0..2).map(|down| wired.at(x, y + down)[0] / plain.at(x, y + down)[0]).fold(1.0, f32::min)
            })
        };
        let ([edge, face, diagonal], [_, _, of_triangles]) = (darkening("box.obj"), darkening("box.stl"));
        assert!(
            (0.4..0.65).contains(&edge) && face > 0.99 && diagonal > 0.99 && of_triangles < 0.5,
            "{edge} {face} {diagonal} {of_triangles}"
        );
    }
}

#[test]
fn a_cut_removes_exactly_what_is_beyond_its_plane() {
    let folder = Folder::new();
    let scene = "[[shapes]]\ntype = 'mesh'\nfile = 'box.obj'\nscale = [-1, 1, 1]\nrepeat = [{ count = 2, translate = [3, 0, 0] }]\n\
        [[shapes]]\ntype = 'sphere'\ncenter = [1, 2, -1]\nradius = 1\n\
        [[shapes]]\ntype = 'rectangle'\ncorner = [3.5, 0, 0]\nedges = [[0, 4, 4], [1, 0, 0]]";
    folder.write("box.obj", box_obj()).write("a.toml", scene);
    let see = |name, clip| aov(&folder, "a.toml", name, &format!("{ABOVE} {clip}")).pixels;
    let clip = "--clip 0.5,2,0,4.75";
    let is_beyond = |[x, y, _]: [f32; 3], slack: f32| 0.5 * x + 2.0 * y > 4.75 + slack;
    let (whole, cut, mut removed) = (see("position", ""), see("position", clip), 0);
    for (&whole, &cut) in whole.iter().zip(&cut) {
        assert!(!is_beyond(cut, 1e-4));
        if is_beyond(whole, -0.01) {
            removed += 1;
        } else {
            assert_near(cut, whole, 5e-3);
        }
    }
    // The insides now show, and are the same shapes.
    let same_ids = see("id", "").iter().zip(see("id", clip)).filter(|&(whole, cut)| *whole == cut).count();
    assert!(removed > 1000 && same_ids > 3900, "{removed} {same_ids}");

    // Colours are cut with their triangles, and a framed camera looks into the opening.
    folder.write("c.obj", "v 0 0 0 1 0 0\nv 0 0 4 0 1 0\nv 4 0 0 0 0 1\nf 1 2 3");
    let [whole, cut] =
        ["", "--clip 1,0,0,2"].map(|clip| aov(&folder, "c.obj", "albedo", &format!("{ABOVE} {clip}")));
    assert_near(cut.at(36, 24), whole.at(36, 24), 3e-3);
    assert!(cut.at(42, 20) == [0.0; 3] && whole.at(42, 20) != [0.0; 3]);
    assert!(aov(&folder, "box.obj", "position", "--clip 0,0,-1,-2").middle()[2] > 2.5);
    folder.run("render", "box.obj", "--clip 0,1,0,-1 --size 4").exits(0, &["removes everything"]);
    folder.run("render", "box.obj", "--clip 0,0,0,1").exits(2, &["the normal is zero"]);
}

//! Ceilings on noise and on the work of a ray, about a tenth above what they are. Both are counts, which no load on
//! the machine changes.

use crate::glass::caustics::sunlit_room;
use crate::glass::with_box;
use crate::support::{in_project, tube_obj};

fn own_scene(name: &str) -> String {
    in_project("scenes").join(name).into_os_string().into_string().unwrap()
}

#[test]
fn the_variance_of_a_picture_has_not_grown() {
    let folder = with_box();
    folder.write("room.toml", sunlit_room(0.5));
    for (scene, ceiling) in [
        ("room.toml".into(), 0.25),
        (own_scene("materials.toml"), 0.0083),
        (own_scene("caustics.toml"), 0.0018),
    ] {
        let [one, other] = [0, 1].map(|seed| {
            folder.render(&scene, &format!("--integrator path --size 96x54 --spp 32 --seed {seed}"))
        });
        let pairs = one.pixels.as_flattened().iter().zip(other.pixels.as_flattened());
        // Over the square of their mean, so that no firefly weighs much.
        let variance =
            pairs.map(|(a, b)| (a - b).powi(2) / 2.0 / (((a + b) / 2.0).powi(2) + 0.01)).sum::<f32>()
                / one.pixels.as_flattened().len() as f32;
        assert!(variance < ceiling, "{scene}: {variance}");
    }
}

#[test]
fn the_steps_of_a_ray_through_the_bvh_have_not_grown() {
    let folder = with_box();
    folder
        .write("upright.obj", tube_obj(2000, [0.0, 1.0, 0.0]))
        .write("tilted.obj", tube_obj(2000, [1.0, 1.1, -0.8]));
    for (scene, ceilings) in [
        (own_scene("meshes/knot.ply"), [6.4, 7.9]),
        (own_scene("gems.toml"), [4.2, 7.5]),
        ("upright.obj".into(), [1.9, 1.05]),
        ("tilted.obj".into(), [8.3, 41.0]),
    ] {
        folder
            .run(
                "profile",
                &scene,
                "--simd scalar --size 64 --spp 4 --band-height 4 --samples 1 --stats a.json",
            )
            .ok();
        let stats = folder.json("a.json");
        let counts = [&stats["profile"]["node_visits"], &stats["profile"]["primitives"]["triangle"]["tests"]];
        let steps = counts.map(|count| count.as_f64().unwrap() / stats["rays"]["total"].as_f64().unwrap());
        assert!(steps[0] < ceilings[0] && steps[1] < ceilings[1], "{scene}: {steps:?} nodes and triangles");
    }
}

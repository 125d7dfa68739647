//! Glass that parts colours.

use super::*;

/// Where on the x axis of the picture each channel's light lies.
fn centroids(picture: &Picture) -> [f32; 3] {
    [0, 1, 2].map(|channel| {
        let moment =
            picture.pixels.iter().enumerate().map(|(at, pixel)| (at % picture.width) as f32 * pixel[channel]);
        moment.sum::<f32>() / picture.pixels.iter().map(|pixel| pixel[channel]).sum::<f32>()
    })
}

#[test]
fn a_beam_through_a_slab_is_shifted_by_the_index_of_each_colour() {
    let folder = with_box();
    // A narrow beam at 45 degrees, from the top of a slab whose bottom is just over the floor.
    let beam = "[[lights]]\ntype = 'spot'\nposition = [-1, 2.01, 0]\ndirection = [1, -1, 0]\nouter_angle = 0.3\nintensity = 1e4\n";
    let render = |dispersion: f32| {
        let slab = it(&format!("{CLEAR}; dispersion = {dispersion}"))
            + &block("it", [-2.0, 0.01, -2.0], [2.0, 1.01, 2.0]);
        let flags = "--eye 0.53,0.005,0 --look-at 0.53,0,0 --ortho 0.2 --bounces 3";
        trace(&folder, &(slab + &dark_floor() + beam), flags)
    };
    let (plain, parted) = (render(0.0), render(2.0));
    (0..3).for_each(|channel| assert_within(mean(&parted)[channel], mean(&plain)[channel], 0.03));
    // By the extension's formula, at the middle of each channel's wavelengths.
    let shift = |nanometres: f32| {
        let ior = 1.5 + 0.5 / 10.0 * (523_655.0 / (nanometres * nanometres) - 1.5168);
        (0.5f32.sqrt() / ior).asin().tan() * 64.0 / 0.2
    };
    let ([red, _, blue], [white, ..]) = (centroids(&parted), centroids(&plain));
    assert_within(red - blue, shift(618.0) - shift(462.0), 0.1);
    assert!(blue < white && white < red);
}

#[test]
fn a_ball_that_parts_colours_still_vanishes_in_a_white_furnace() {
    let scene = it(&format!("{CLEAR}; dispersion = 0.8")) + BALL;
    let picture = trace(&Folder::new(), &scene, &format!("{FROM_THE_FRONT} --env 1,1,1 --bounces 64"));
    assert_near(mean_where(&picture, |x, y| x.hypot(y) < 0.9), [1.0; 3], 0.003);
}

#[test]
fn pbrt_glasses_part_colours_by_their_abbe_numbers() {
    let folder = Folder::new();
    let [plain, crown, flint] =
        ["\"float eta\" 1.6", "\"spectrum eta\" \"glass-BK7\"", "\"spectrum eta\" \"glass-F11\""].map(
            |eta| {
                let scene = format!(
                    "LookAt 0 0 9 0 0 0 0 1 0 Camera \"perspective\" \"float fov\" 12 WorldBegin
            AttributeBegin Material \"dielectric\" {eta} Shape \"sphere\" AttributeEnd
            AreaLightSource \"diffuse\" Translate 0 0 -9 Shape \"sphere\" \"float radius\" 3"
                );
                let picture = folder.render_text("a.pbrt", scene, "--integrator path --spp 256 --strict");
                picture
                    .pixels
                    .iter()
                    .map(|[red, _, blue]| (red - blue).abs())
                    .filter(|&fringe| fringe > 0.15)
                    .sum::<f32>()
            },
        );
    assert!(plain < 0.1 * crown && 1.5 * crown < flint, "{plain}, {crown}, {flint}");
}

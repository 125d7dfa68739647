//! Path guiding and learned roulette.

use std::f32::consts::PI;

use super::*;

const ALBEDO: f32 = 0.6;

/// The inside of a ball, on which a spot light behind the camera makes a small, bright patch. Each point of a ball
/// lights all others alike.
pub fn integrating_sphere() -> String {
    let lamp = "camera = { position = [0, 0, 0], look_at = [0, 0, -1], fov = 90 }
        lights = [{ type = 'spot', position = [0, 0, 0], direction = [0, 1, 1], intensity = 100, inner_angle = 9, outer_angle = 11 }]\n";
    lamp.to_owned() + &it(&format!("specular = 0; base_color = {ALBEDO}")) + BALL
}

fn radiance(bounces: i32) -> f32 {
    // Between the two cones, the light falls as the square of the cosine's way there.
    let [inner, outer] = [9f32, 11.0].map(|angle| angle.to_radians().cos());
    let power = 100.0 * 2.0 * PI * (1.0 - inner + (inner - outer) / 3.0);
    power / (4.0 * PI * PI) * (2..=bounces).map(|bounce| ALBEDO.powi(bounce)).sum::<f32>()
}

/// With the squared relative error of a pixel, and the rays of training.
fn render(scene: &str, flags: &str, expected: f32) -> (Picture, f32, u64) {
    let folder = Folder::new();
    let picture = trace(&folder, scene, &format!("{flags} --stats a.json"));
    let squares = picture.pixels.iter().map(|pixel| (pixel[1] / expected - 1.0).powi(2));
    let error = squares.sum::<f32>() / picture.pixels.len() as f32;
    (picture, error, folder.json("a.json")["rays"]["training"].as_u64().unwrap())
}

#[test]
fn guided_paths_find_the_same_light_with_far_less_noise() {
    // With few bounces, the rare ray that roulette spares and that then finds the patch makes most of the error.
    for (bounces, gain) in [(2, 8.0), (3, 2.5), (8, 40.0)] {
        let (flags, expected) = (format!("--spp 16 --bounces {bounces}"), radiance(bounces));
        let [(_, plain, untrained), (picture, guided, trained)] =
            [48, 160].map(|size| render(&integrating_sphere(), &format!("--size {size} {flags}"), expected));
        assert!(untrained == 0 && trained > 0);
        assert_within(mean(&picture)[1], expected, 0.01);
        assert!(guided < plain / gain, "{guided} against {plain} at {bounces} bounces");
    }
}

#[test]
fn an_easy_picture_pays_only_for_a_pilot() {
    let folder = Folder::new();
    trace(&folder, &(it("base_color = 0.5") + BALL), "--env 1,1,1 --size 256 --spp 16 --stats a.json");
    let [training, total] =
        ["training", "total"].map(|kind| folder.json("a.json")["rays"][kind].as_u64().unwrap());
    assert!(training > 0 && training < total / 100, "{training} of {total}");
}

#[test]
fn splitting_a_job_changes_no_bit_of_a_guided_picture() {
    // The mirror brings photons, which training paths gather too.
    let mirror = crate::glass::material("mirror", "metallic = 1; roughness = 0")
        + &crate::glass::ball("mirror", [0.07, 0.5, 0.5], 0.05);
    for (more, has_photons) in [("", false), (&mirror, true)] {
        let folder = Folder::new();
        folder.write("a.toml", integrating_sphere() + more);
        // So small a picture is first trained after 16 samples.
        let stats =
            assert_splitting_changes_no_bit(&folder, "a.toml", "--size 112x80 --bounces 3", &[5, 17, 19]);
        assert!(stats["rays"]["training"].as_u64().unwrap() > 20_000);
        assert_eq!(stats["rays"]["photon"] != 0, has_photons);
    }
}

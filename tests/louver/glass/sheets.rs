//! Thin glass, which shadow rays go through.

use super::*;

fn sheets(count: usize) -> String {
    let sheet = |index: usize| {
        let height = 1.0 + 0.01 * index as f64;
        format!(
            "[[shapes]]\ntype = 'rectangle'\ncorner = [-40, {height}, -40]\nedges = [[80, 0, 0], [0, 0, 80]]\nmaterial = 'it'\n"
        )
    };
    (0..count).map(sheet).collect()
}

#[test]
fn every_kind_of_light_goes_through_any_number_of_sheets() {
    let folder = Folder::new();
    let panel = material("lamp", "base_color = 0; specular = 0; emission = 900")
        + &ball("lamp", [0.0, 30.0, 0.0], 1.0);
    for light in [SUN.to_owned(), lamp([0.0, 30.0, 0.0], 900.0), panel] {
        let flags = format!("{FROM_BELOW_THE_GLASS} --size 16x16 --spp 16 --bounces 1");
        let [bare, ..] = mean(&trace(&folder, &(dark_floor() + &light), &flags));
        for count in [1, 3, 40] {
            let glass = it("transmission = 1; roughness = 0; base_color = [1, 0.99, 0.9]") + &sheets(count);
            let passed = mean(&trace(&folder, &(glass + &dark_floor() + &light), &flags));
            for (passed, tint) in passed.into_iter().zip([1.0, 0.99, 0.9f32]) {
                assert_within(passed / bare, (0.96 * tint).powi(count as i32), 0.005);
            }
        }
    }
}

#[test]
fn a_sky_behind_a_sheet_is_counted_once() {
    let folder = Folder::new();
    let mut sky = [[0.2; 3]; 16 * 8];
    sky[2 * 16 + 5] = [60.0; 3];
    folder.write("sky.pfm", crate::path::pfm(16, &sky));
    let [bare, covered] = [0, 2].map(|count| {
        let glass = it("transmission = 1; roughness = 0; specular = 0; base_color = 0.8") + &sheets(count);
        mean(&trace(
            &folder,
            &(glass + &dark_floor()),
            &format!("{FROM_BELOW_THE_GLASS} --env sky.pfm --spp 16"),
        ))[1]
    });
    assert_within(covered / bare, 0.64, 0.01);
}

#[test]
fn a_rough_globe_passes_all_the_light_of_its_lamp() {
    let (folder, bare) = (Folder::new(), dark_floor() + &lamp([0.0, 4.0, 0.0], 10.0));
    let flags = "--eye 0,0.5,0 --look-at 0,0,0 --ortho 1 --size 32x32 --spp 256 --bounces 32";
    let expected = mean(&trace(&folder, &bare, flags))[1];
    for roughness in [0.3, 0.6, 0.9] {
        let globe =
            it(&format!("transmission = 1; roughness = {roughness}")) + &ball("it", [0.0, 4.0, 0.0], 0.5);
        assert_within(mean(&trace(&folder, &(globe + &bare), flags))[1], expected, 0.03);
    }
}

#[test]
fn glass_that_encloses_a_space_can_be_made_solid() {
    let folder = with_box();
    let shapes = ball("it", [-0.5, 0.5, 0.0], 0.4) + &block("it", [0.2, 0.1, -0.3], [0.8, 0.9, 0.3]);
    let open = CARD.replace("\"it\"", "'pane'").replace("[-1, -1, 0]", "[-1, -1.5, 2]");
    let render = |keys: &str, flags: &str| {
        let thin = "transmission = 1; roughness = 0";
        let scene = it(&format!("{thin}; {keys}")) + &material("pane", thin) + &shapes + &open;
        trace(&folder, &scene, &format!("--eye 1,1,5 --look-at 0,0,0 --env studio --spp 4 {flags}"))
    };
    let solid = render("solid = true", "");
    assert!(render("", "--glass solid").agreement(&solid) > 0.999);
    assert!(render("", "").agreement(&solid) < 0.97);
}

//! The sun and the sky.

use louver::Sky;

use super::*;
use crate::path::{FLOOR, mean};

#[test]
fn the_sun_stands_where_the_almanac_says() {
    let is_near = |sky: Sky, azimuth: f64, elevation: f64| {
        (sky.azimuth - azimuth).abs() < 1.0 && (sky.elevation - elevation).abs() < 1.0
    };
    assert!(is_near(Sky::at(12.0, 45.0, 80.0), 0.0, 45.0) && is_near(Sky::at(12.0, 60.0, 172.0), 0.0, 53.4));
    assert!(
        is_near(Sky::at(6.0, 45.0, 80.0), 90.0, 0.0) && is_near("sky:18:00".parse().unwrap(), -90.0, 0.0)
    );
    assert!(is_near("sky:30,20".parse().unwrap(), 30.0, 20.0) && "sky:25:00".parse::<Sky>().is_err());
}

#[test]
fn the_sky_is_blue_and_the_evening_sun_red() {
    let (folder, scene) =
        (Folder::new(), FLOOR.to_owned() + &ball(1.0, "material = 'white'").replace("0, 0, 0", "0, 1, 0"));
    let look = |sky: &str, eye: &str, target: &str| {
        mean(&trace(&folder, &scene, &format!("--env {sky} --eye {eye} --look-at {target} --fov 1 --size 4")))
    };
    let [red, _, blue] = look("sky:12:00", "0,3,0", "0,9,-9");
    assert!(blue > 2.0 * red && red > 0.0, "{red} {blue}");
    // At noon the shadow falls to the north.
    let [lit, shaded] = ["0,0,9", "0,0,-1.5"].map(|target| look("sky:12:00", "9,3,0", target));
    assert!((0.4..1.0).contains(&lit[1]) && shaded[1] < 0.4 * lit[1], "{lit:?} {shaded:?}");
    let [red, _, blue] = look("sky:-90,4", "-9,1,0", "0,1,0");
    assert!(red > 1.5 * blue, "{red} {blue}");

    let flags = "--eye 5,3,5 --look-at 0,1,0 --size 8 --spp 4";
    assert!(
        trace(&folder, &format!("world.sky.time = 9.5\n{scene}"), flags)
            == trace(&folder, &scene, &format!("{flags} --env sky:09:30"))
    );
}

/// Defines a test whose body runs once for each lane type.
macro_rules! lane_test {
    (fn $name:ident($lanes:ident) $body:block) => {
        #[test]
        fn $name() {
            #[derive(Clone, Copy)]
            struct Test;
            impl WithLanes for Test {
                type Output = ();
                fn run<L: Lanes>(self, $lanes: L) $body
            }
            on_every_lane_type(Test);
        }
    };
}

mod cache;
mod chi_square;
mod guiding;
mod lights;
mod lobes;
// On x86-64 the tests of the binary do this, and spare a second compilation of every kernel.
#[cfg(target_arch = "aarch64")]
mod pictures;
mod scattering;
mod traversal;

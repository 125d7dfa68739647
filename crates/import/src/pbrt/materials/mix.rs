//! The material `mix`, of which each ray meets one part.

use louver_scene::error::Result;
use louver_scene::scene::{Mix, Pbr, Slot, limits};

use super::Materials;
use crate::pbrt::paint::Paint;
use crate::pbrt::statement::Statement;

fn count(pbr: &Pbr) -> usize {
    pbr.mix.as_ref().map_or(1, |mix| mix.choices.iter().map(count).sum())
}

impl Materials<'_, '_> {
    pub(super) fn mix(&mut self, m: &Statement) -> Result<Pbr> {
        let names = match m.get("materials") {
            Some(list) => <&[String; 2]>::try_from(&list.strings[..])
                .map_err(|_| list.must_be("two names"))?
                .each_ref()
                .map(String::as_str),
            // In version 3, the amount is that of the first.
            None => [m.require("namedmaterial2")?.string()?, m.require("namedmaterial1")?.string()?],
        };
        let amount = self.painter.number(m, "amount", 0.5)?;
        let mut choices = [self.named(names[0], m)?.pbr, self.named(names[1], m)?.pbr];
        let alpha = Paint::of(&choices[0], Slot::Alpha).mix(&Paint::of(&choices[1], Slot::Alpha), &amount);
        let is_unseen = choices.each_ref().map(|choice| choice.alpha == 0.0);
        choices.iter_mut().for_each(|choice| Paint::from(1.0).apply(choice, Slot::Alpha, 1.0));

        // Any slot of a number keeps it from 0 to 1.
        let mut holder = Pbr::default();
        amount.apply(&mut holder, Slot::Metallic, 1.0);
        let (share, map) = (holder.metallic, holder.texture(Slot::Metallic).cloned());
        // Whitted shows the greater part.
        let mut pbr = choices[usize::from(is_unseen[0] || (!is_unseen[1] && amount.mean().x > 0.5))].clone();
        if is_unseen == [false; 2] && (map.is_some() || (share > 0.0 && share < 1.0)) {
            pbr.mix = Some(Mix { choices, amount: share, map }.into());
            limits::check(count(&pbr), limits::MIXED_MATERIALS, "materials in one mix")
                .map_err(|cause| m.place.error(cause))?;
        }
        alpha.apply(&mut pbr, Slot::Alpha, 1.0);
        Ok(pbr)
    }
}

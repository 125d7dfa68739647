//! A whole profile as one page that needs no other file.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use louver_scene::picture::{self, Format, Picture};

use super::Profile;
use super::heatmap::RAMP;
use crate::measure::figures::{MISSING, exact, markup, percent, rough, seconds};
use crate::measure::machine::Machine;
use crate::measure::table::Table;

fn section(title: &str, lead: &str, body: &str) -> String {
    let lead = if lead.is_empty() { String::new() } else { format!("<p>{}</p>", markup(lead)) };
    format!("<section><h2>{}</h2>{lead}{body}</section>\n", markup(title))
}

fn table(table: Table, lead: &str) -> String {
    section(&table.title, lead, &format!("<div class=scroll>{}</div>", table.html()))
}

fn pair(left: String, right: String) -> String {
    format!("<div class=pair>{left}{right}</div>\n")
}

fn image(picture: &Picture, description: &str) -> io::Result<String> {
    let mut png = Vec::new();
    picture::encode(&mut png, Format::Png, picture)?;
    Ok(format!("<img alt=\"{description}\" src=\"data:image/png;base64,{}\">", BASE64_STANDARD.encode(png)))
}

impl Profile<'_> {
    pub(super) fn write_html(&self, mut out: impl Write) -> io::Result<()> {
        let [rays, tests, materials, lanes] = self.count_tables();
        let legend = [
            ("camera", "camera and film"),
            ("tracing", "tracing"),
            ("shading", "shading"),
            ("maths", "lane maths, loads and stores"),
        ];
        let legend = legend.map(|(class, name)| format!("<li><i class={class}></i>{name}</li>")).concat();
        let flamegraph =
            format!("<ul class=legend>{legend}</ul><div id=flames>{}</div>", self.stacks.flamegraph_html());
        let warnings = [self.job.scene.warnings(), &self.finished.warnings()].concat();
        let warnings: String =
            warnings.iter().map(|warning| format!("<li>{}</li>", markup(warning))).collect();
        let shown =
            self.finished.0.shown.as_ref().ok_or_else(|| io::Error::other("no 8-bit picture was made"))?;
        let body = [
            self.headline(),
            if warnings.is_empty() {
                String::new()
            } else {
                section("Warnings", "", &format!("<ul>{warnings}</ul>"))
            },
            pair(
                section("Picture", "", &image(&shown.picture, "The rendered picture")?),
                section("Cost of each pixel", "", &self.heat()?),
            ),
            section("Histograms", "Heights are on a square-root scale.", &shown.chart(true)),
            section("Phases", "Wall time of a plain render, with no sampling or counting.", &self.phases()),
            section(
                "Flamegraph",
                &format!("{}. Click a box to zoom in, and the top one to go back.", self.sampling()),
                &flamegraph,
            ),
            pair(table(self.stacks.flat_table(24), ""), table(self.stacks.callers_table(7), "")),
            table(self.stacks.lines_table(15), ""),
            table(
                lanes,
                "These counts and the following ones are exact. They come from the counting kernels.",
            ),
            pair(table(rays, ""), format!("<div>{}{}</div>", table(tests, ""), table(materials, ""))),
            section("Timeline", &self.balance(), &self.timeline_svg()),
            table(self.machine_table(), ""),
        ];
        let (name, description) = (
            markup(&self.job.scene.name()),
            markup(&crate::measure::describe(self.job, self.job.settings().spp)),
        );
        write!(
            out,
            "<!doctype html>\n<html lang=en><head><meta charset=utf-8><meta name=viewport content=\"width=device-width,initial-scale=1\">\n\
             <title>{name}: louver profile</title><link rel=icon href=\"data:,\"><style>{}</style></head>\n\
             <body><header><small>louver profile</small><h1>{name}</h1><p>{description}; {}</p></header>\n\
             <main>{}</main><script>{}</script></body></html>\n",
            include_str!("report.css"),
            self.setting(),
            body.concat(),
            include_str!("report.js"),
        )
    }

    fn headline(&self) -> String {
        let (time, rays) = (self.stats.time.as_secs_f64(), self.stats.rays.total() as f64);
        let figures = [
            (seconds(time), "to render"),
            (format!("{:.1}", rays / time / 1e6), "million rays a second"),
            (rough(rays), "rays"),
            (self.work.all_stages().share().map_or(MISSING.into(), percent), "of lanes useful"),
            (percent(self.imbalance()), "load imbalance"),
        ];
        format!(
            "<ul class=headline>{}</ul>\n",
            figures.map(|(figure, what)| format!("<li><b>{figure}</b>{what}</li>")).concat()
        )
    }

    fn heat(&self) -> io::Result<String> {
        let ramp = RAMP.map(|[r, g, b]| format!("rgb({r} {g} {b})")).join(",");
        let (picture, top) =
            (image(&self.heatmap.colored(), "The cost of each pixel")?, rough(self.heatmap.top.into()));
        Ok(format!(
            "{picture}<div class=scale>0<i style=\"background:linear-gradient(90deg,{ramp})\"></i>{top} steps, on a square-root scale</div>"
        ))
    }

    fn phases(&self) -> String {
        let phases = [
            ("other", "load", self.job.load_time()),
            ("camera", "build", self.job.build_time()),
            ("tracing", "render", self.stats.time),
            ("shading", "post", self.post_time),
        ];
        let bar = phases
            .map(|(class, _, time)| format!("<i class={class} style=\"flex:{}\"></i>", time.as_micros()))
            .concat();
        let legend = phases.map(|(class, name, time)| {
            format!("<li><i class={class}></i>{name} <b>{}</b></li>", seconds(time.as_secs_f64()))
        });
        format!("<div class=phases>{bar}</div><ul class=legend>{}</ul>", legend.concat())
    }

    fn machine_table(&self) -> Table {
        let machine = Machine::this();
        let rows = [
            ("processor", machine.cpu),
            ("CPUs", format!("{} usable of {}", machine.usable_cpus, machine.logical_cpus)),
            ("instruction sets", machine.simd.join(", ")),
            ("memory", format!("{} MiB", exact(machine.memory_bytes >> 20))),
            ("system", machine.system),
            ("louver", machine.louver.into()),
        ];
        Table::new("Machine", &["", ""], rows.map(|(name, value)| [name.into(), value]))
    }
}

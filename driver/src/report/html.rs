//! One self-contained page: the table, two charts for each kernel, and source beside ISA. It has no script.

use html_escape::encode_safe as escaped;
use itertools::Itertools;

use super::{Report, Row};
use crate::figures::KernelFigures;

/// The first `word_columns` of `table`, and its last, are words; the rest are numbers.
pub fn page(
    table: &[Vec<String>],
    word_columns: usize,
    provenance: &str,
    sections: &[String],
) -> String {
    let kernel_column =
        table.first().and_then(|heading| heading.iter().position(|name| name == "Kernel"));
    let row = |(index, cells): (usize, &Vec<String>)| {
        let cell = |(column, text): (usize, &String)| {
            let class = if column < word_columns || column + 1 == cells.len() {
                " class=\"word\""
            } else {
                ""
            };
            match index {
                0 => format!("<th{class}>{}</th>", escaped(text)),
                _ if Some(column) == kernel_column
                    && sections.get(index - 1).is_some_and(|section| !section.is_empty()) =>
                {
                    format!("<td{class}><a href=\"#k{index}\">{}</a></td>", escaped(text))
                }
                _ => format!("<td{class}>{}</td>", escaped(text)),
            }
        };
        format!("<tr>{}</tr>", cells.iter().enumerate().map(cell).join(""))
    };
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width\"><title>Wavelens report</title>\n<style>\n{}</style></head>\n\
         <body><h1>Wavelens report</h1><p>{}</p>\n<div class=\"scroll\"><table class=\"figures\">\n{}\n</table></div>\n{}</body></html>\n",
        include_str!("page.css"),
        escaped(provenance).replace('\n', "<br>"),
        table.iter().enumerate().map(row).join("\n"),
        sections
            .iter()
            .zip(1..)
            .filter(|(section, _)| !section.is_empty())
            .map(|(section, index)| format!("<section id=\"k{index}\">{section}</section>\n"))
            .join("")
    )
}

struct Chart<'a> {
    caption: &'a str,
    x_label: &'a str,
    most: (u32, u32),
    /// The first is the main one.
    series: Vec<Vec<(u32, u32)>>,
    marked: Option<(u32, u32)>,
}

impl Chart<'_> {
    fn svg(&self) -> String {
        const LEFT: f64 = 36.0;
        const WIDTH: f64 = 424.0;
        const TOP: f64 = 14.0;
        const HEIGHT: f64 = 140.0;
        let x = |value: u32| LEFT + WIDTH * f64::from(value) / f64::from(self.most.0.max(1));
        let y =
            |value: u32| TOP + HEIGHT * (1.0 - f64::from(value) / f64::from(self.most.1.max(1)));
        let steps = |points: &Vec<(u32, u32)>| {
            let start = points
                .first()
                .map(|(at, value)| format!("M{:.1} {:.1}", x(*at), y(*value)))
                .unwrap_or_default();
            start
                + &points
                    .iter()
                    .skip(1)
                    .map(|(at, value)| format!("H{:.1}V{:.1}", x(*at), y(*value)))
                    .join("")
        };
        let lines =
            self.series.iter().zip(["first", "second"]).map(|(points, class)| {
                format!("<path class=\"{class}\" d=\"{}\"/>", steps(points))
            });
        let ticks = |most: u32| (0..=4).map(move |quarter| most * quarter / 4).dedup();
        let across = ticks(self.most.1).map(|value| {
            format!("<path class=\"axis\" d=\"M{LEFT} {0:.1}h{WIDTH}\"/><text x=\"{1}\" y=\"{2:.1}\" text-anchor=\"end\">{value}</text>", y(value), LEFT - 6.0, y(value) + 4.0)
        });
        let along = ticks(self.most.0).map(|value| {
            format!("<text x=\"{:.1}\" y=\"170\" text-anchor=\"middle\">{value}</text>", x(value))
        });
        let mark = self.marked.map(|(at, value)| {
            format!("<circle cx=\"{:.1}\" cy=\"{:.1}\" r=\"4\"/>", x(at), y(value))
        });
        format!(
            "<figure><svg viewBox=\"0 0 480 194\" role=\"img\">{}<text x=\"248\" y=\"186\" text-anchor=\"middle\">{}</text></svg><figcaption>{}</figcaption></figure>",
            across.chain(along).chain(lines).chain(mark).join(""),
            self.x_label,
            self.caption
        )
    }
}

impl Report<'_> {
    pub fn html_section(&self, named: &KernelFigures, row: &Row) -> String {
        let Some(kernel) = named.figures.latest() else { return String::new() };
        const ADDRESSABLE_VGPRS: u32 = 256;
        let curve = self.model(kernel).map(|model| {
            let (occupancy, most) = (
                model.occupancy(),
                row.vgprs.next_multiple_of(ADDRESSABLE_VGPRS).max(ADDRESSABLE_VGPRS),
            );
            let points = (1..=most).map(|vgprs| (vgprs, model.with_vgprs(vgprs).waves())).collect();
            let caption = "Waves per SIMD at each VGPR count. The dot is this kernel.";
            Chart {
                caption,
                x_label: "VGPRs",
                most: (most, occupancy.most),
                series: vec![points],
                marked: Some((row.vgprs, occupancy.waves)),
            }
            .svg()
        });
        let pressure = kernel.pressure.as_ref().map(|along| {
            let series = |get: fn(&wavelens_codegen::Pressure) -> u32| (0..).zip(along.iter().map(get)).collect_vec();
            let (vgprs, sgprs) = (series(|live| live.vgprs), series(|live| live.sgprs));
            let most = vgprs.iter().chain(&sgprs).map(|(_, count)| *count).max().unwrap_or(0).next_multiple_of(4);
            let marked = vgprs.iter().copied().rev().max_by_key(|(_, count)| *count);
            let caption = "Live <span class=\"key-first\">VGPRs</span> and <span class=\"key-second\">SGPRs</span> along the kernel. The dot is the peak.";
            Chart { caption, x_label: "source positions, in the order of the code", most: (along.len().saturating_sub(1) as u32, most), series: vec![vgprs, sgprs], marked }.svg()
        });

        let document = self.isa_document(named);
        let is_quote = |line: &super::isa_document::IsaLine| line.text.starts_with(';');
        let groups = document.lines[2..].chunk_by(|_, next| !is_quote(next)).map(|group| {
            let quote = group
                .first()
                .filter(|first| is_quote(first))
                .and_then(|first| first.text[2..].split_once("  "));
            let source = quote
                .map(|(place, code)| format!("<small>{}</small> {}", escaped(place), escaped(code)))
                .unwrap_or_default();
            let code = group
                .iter()
                .filter(|line| !is_quote(line))
                .map(|line| line.text.trim_start())
                .join("\n");
            format!("<tr><td>{source}</td><td>{}</td></tr>", escaped(&code))
        });
        format!(
            "<h2>{}</h2><p>{}:{} · {}</p><div class=\"charts\">{}</div>\n<details><summary>Source and ISA</summary><table class=\"listing\">{}</table></details>",
            escaped(&row.kernel),
            escaped(&row.file),
            row.line,
            escaped(&self.lens(&named.figures, None)),
            curve.into_iter().chain(pressure).join(""),
            { groups }.join("\n")
        )
    }
}

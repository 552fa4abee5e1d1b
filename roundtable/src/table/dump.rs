use super::*;
use crate::verdict::*;
impl Table {
    pub(crate) fn dump(&self, now: Timestamp, rules: &Rules) {
        let Some(v) = &self.verdict else { return };
        let score = v.score;
        if self.searched_at != now || score < 0.0 {
            return;
        }
        let e = &self.evidence;
        let within = e.field.within(&v.fit.cuboid);
        let sums = sum_by_site(e, &e.field, &within, v.leaf);
        let per: Vec<String> = e
            .sources
            .iter()
            .zip(&v.weights)
            .enumerate()
            .map(|(s, (n, w))| {
                let sites = (0..sums.len()).filter(|&i| e.sites[i].source == s && sums[i] >= 0.7).count();
                let sup: Vec<_> = within
                    .iter()
                    .filter(|&&r| e.sites[e.site_of[r]].source == s && e.field.layer(v.leaf)[r] >= 0.7)
                    .collect();
                let wit: u32 =
                    sup.iter().map(|&&r| e.reports[r].data.measurement.witnesses.unwrap_or(1)).sum();
                format!("\"{n}\":[{w:.2},{sites},{},{wit}]", sup.len())
            })
            .collect();
        eprintln!(
            "T\t{{\"t\":{},\"id\":\"{}\",\"s\":{:.2},\"lo\":{:.2},\"bar\":{:.2},\"sub\":{},\"pub\":{},\"leaf\":\"{}\",\"share\":{:.2},\"b\":[{:.5},{:.5},{:.5},{:.5}],\"grain\":{:.0},\"fp\":{},\"start\":{},\"end\":{},\"claims\":{},\"exp\":{},\"w\":{{{}}}}}",
            now.millis() / 1000,
            self.id,
            score,
            v.log_odds,
            v.bar,
            v.substantial,
            self.published.is_some(),
            rules.labels.name(rules.labels.leaves()[v.leaf]),
            v.shares[v.leaf],
            v.bounds.west(),
            v.bounds.south(),
            v.bounds.east(),
            v.bounds.north(),
            v.grain.0,
            v.footprint.len(),
            v.start.millis() / 1000,
            v.end.millis() / 1000,
            self.claims.len(),
            self.expected.contains(&v.leaf),
            per.join(",")
        );
    }
}

pub(crate) fn knob(name: &str, default: f64) -> f64 {
    static K: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        std::env::vars()
            .filter_map(|(k, v)| Some((k.strip_prefix("K_")?.to_owned(), v.parse().ok()?)))
            .collect()
    });
    K.iter().find(|k| k.0 == name).map_or(default, |k| k.1)
}
impl Table {
    pub(crate) fn dump_sites(&self) {
        let (Some(v), Some(_)) = (&self.verdict, &self.published) else { return };
        let e = &self.evidence;
        let within = e.field.within(&v.fit.cuboid);
        let sums = sum_by_site(e, &e.field, &within, v.leaf);
        let mut oe = vec![[0.0; 3]; sums.len()];
        for &r in &within {
            let m = &e.reports[r].data.measurement;
            let o = &mut oe[e.site_of[r]];
            o[0] += m.observed.unwrap_or(0.0);
            o[1] += m.expected.unwrap_or(0.0);
            o[2] += 1.0;
        }
        let per: Vec<String> = (0..sums.len())
            .filter(|&i| sums[i] != 0.0)
            .map(|i| {
                let s = &e.sites[i];
                format!(
                    "[\"{}\",{:.5},{:.5},{:.5},{:.5},{:.3},{:.2},{:.1},{:.1},{},{}]",
                    e.sources[s.source],
                    s.core.west(),
                    s.core.south(),
                    s.core.east(),
                    s.core.north(),
                    s.width_km,
                    sums[i],
                    oe[i][0],
                    oe[i][1],
                    oe[i][2],
                    v.footprint.contains(&i)
                )
            })
            .collect();
        eprintln!("S\t{}\t[{}]", self.id, per.join(","));
    }
}

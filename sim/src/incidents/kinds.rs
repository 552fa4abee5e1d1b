//! The kinds of incident, and how each shows.
//!
//! The ranges are judgements of what is plausible. They are deliberately neither fitted to recordings nor
//! shared with a detector's signatures, and they reach down to effects that one source alone would miss.

use crate::dice::Between;

/// Where a kind of incident happens.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Site {
    /// Near a tower.
    Neighbourhood,
    /// Along a bus route.
    Route,
    /// Along the river; in a city without one, after a cloudburst anywhere.
    River,
    /// Over much or all of a city.
    Region,
}

/// How an incident comes and goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Course {
    /// At full strength within minutes, then slowly cleared up.
    Sudden,
    /// Builds up and ebbs away.
    Gradual,
    /// On, then off.
    Switched,
}

pub(super) struct Kind {
    pub(super) label: &'static str,
    /// How common it is, against the other kinds.
    pub(super) weight: f64,
    pub(super) site: Site,
    pub(super) course: Course,
    /// In local time.
    pub(super) start_hour: Between,
    pub(super) minutes: Between,
    pub(super) radius_m: Between,
    /// How far it stretches along its street or river.
    pub(super) length_m: Between,
    /// The factor on cellular load.
    pub(super) load: Between,
    /// The factor on the speed of buses.
    pub(super) speed: Between,
    /// By day, where people post as much as in the default city. For a region, from each ten cells.
    pub(super) posts_per_hour: Between,
}

const ROUND: Between = [0.0, 0.0];
const UNCHANGED: Between = [1.0, 1.0];

pub(super) const FLOOD: Kind = Kind {
    label: "flood",
    weight: 5.0,
    site: Site::River,
    course: Course::Gradual,
    start_hour: [5.0, 20.0],
    minutes: [180.0, 600.0],
    radius_m: [350.0, 900.0],
    length_m: [800.0, 3000.0],
    load: [1.1, 1.7],
    speed: [0.2, 0.6],
    posts_per_hour: [8.0, 45.0],
};

pub(super) const SNOW: Kind = Kind {
    label: "snow",
    weight: 0.6,
    site: Site::Region,
    course: Course::Gradual,
    start_hour: [2.0, 18.0],
    minutes: [240.0, 720.0],
    radius_m: [4000.0, 15000.0],
    length_m: ROUND,
    load: [1.05, 1.35],
    speed: [0.4, 0.7],
    posts_per_hour: [3.0, 12.0],
};

pub(super) const CONGESTION: Kind = Kind {
    label: "congestion",
    weight: 5.0,
    site: Site::Route,
    course: Course::Gradual,
    start_hour: [6.5, 20.0],
    minutes: [50.0, 170.0],
    radius_m: [150.0, 300.0],
    length_m: [500.0, 1600.0],
    load: [1.0, 1.35],
    speed: [0.15, 0.42],
    posts_per_hour: [1.0, 14.0],
};

pub(super) const KINDS: &[Kind] = &[
    FLOOD,
    CONGESTION,
    SNOW,
    Kind {
        label: "storm",
        weight: 0.7,
        site: Site::Region,
        course: Course::Gradual,
        start_hour: [0.0, 24.0],
        minutes: [90.0, 300.0],
        radius_m: [3000.0, 12000.0],
        length_m: ROUND,
        load: [1.1, 1.5],
        speed: [0.55, 0.85],
        posts_per_hour: [5.0, 18.0],
    },
    Kind {
        label: "earthquake",
        weight: 0.3,
        site: Site::Region,
        course: Course::Sudden,
        start_hour: [0.0, 24.0],
        minutes: [40.0, 120.0],
        radius_m: [6000.0, 25000.0],
        length_m: ROUND,
        load: [2.0, 4.5],
        speed: [0.5, 0.9],
        posts_per_hour: [40.0, 150.0],
    },
    Kind {
        label: "traffic_accident",
        weight: 9.0,
        site: Site::Route,
        course: Course::Sudden,
        start_hour: [6.0, 22.0],
        minutes: [35.0, 120.0],
        radius_m: [120.0, 300.0],
        length_m: [0.0, 400.0],
        load: [1.05, 1.7],
        speed: [0.08, 0.35],
        posts_per_hour: [5.0, 35.0],
    },
    Kind {
        label: "fire",
        weight: 5.0,
        site: Site::Neighbourhood,
        course: Course::Sudden,
        start_hour: [0.0, 24.0],
        minutes: [60.0, 270.0],
        radius_m: [150.0, 450.0],
        length_m: ROUND,
        load: [1.2, 2.4],
        speed: [0.3, 0.9],
        posts_per_hour: [12.0, 70.0],
    },
    Kind {
        label: "explosion",
        weight: 1.5,
        site: Site::Neighbourhood,
        course: Course::Sudden,
        start_hour: [0.0, 24.0],
        minutes: [45.0, 150.0],
        radius_m: [300.0, 900.0],
        length_m: ROUND,
        load: [2.0, 5.5],
        speed: [0.15, 0.6],
        posts_per_hour: [50.0, 220.0],
    },
    Kind {
        label: "network_outage",
        weight: 4.0,
        site: Site::Neighbourhood,
        course: Course::Switched,
        start_hour: [0.0, 24.0],
        minutes: [45.0, 260.0],
        radius_m: [500.0, 1600.0],
        length_m: ROUND,
        load: [0.01, 0.3],
        speed: UNCHANGED,
        posts_per_hour: [0.0, 12.0],
    },
    Kind {
        label: "power_outage",
        weight: 3.0,
        site: Site::Neighbourhood,
        course: Course::Switched,
        start_hour: [0.0, 24.0],
        minutes: [40.0, 220.0],
        radius_m: [500.0, 1500.0],
        length_m: ROUND,
        load: [0.3, 0.75],
        speed: [0.55, 0.9],
        posts_per_hour: [12.0, 60.0],
    },
    Kind {
        label: "football",
        weight: 5.0,
        site: Site::Neighbourhood,
        course: Course::Gradual,
        start_hour: [12.5, 19.5],
        minutes: [170.0, 250.0],
        radius_m: [250.0, 500.0],
        length_m: ROUND,
        load: [2.2, 6.5],
        speed: [0.5, 0.9],
        posts_per_hour: [20.0, 110.0],
    },
    Kind {
        label: "concert",
        weight: 4.0,
        site: Site::Neighbourhood,
        course: Course::Gradual,
        start_hour: [17.0, 20.5],
        minutes: [150.0, 280.0],
        radius_m: [150.0, 400.0],
        length_m: ROUND,
        load: [1.8, 5.0],
        speed: [0.7, 1.0],
        posts_per_hour: [15.0, 90.0],
    },
    Kind {
        label: "fair",
        weight: 2.5,
        site: Site::Neighbourhood,
        course: Course::Gradual,
        start_hour: [9.0, 14.0],
        minutes: [300.0, 600.0],
        radius_m: [200.0, 550.0],
        length_m: ROUND,
        load: [1.5, 3.0],
        speed: [0.7, 1.0],
        posts_per_hour: [6.0, 28.0],
    },
    Kind {
        label: "parade",
        weight: 2.0,
        site: Site::Route,
        course: Course::Gradual,
        start_hour: [9.5, 16.0],
        minutes: [110.0, 280.0],
        radius_m: [150.0, 300.0],
        length_m: [700.0, 2000.0],
        load: [1.7, 4.0],
        speed: [0.15, 0.5],
        posts_per_hour: [18.0, 80.0],
    },
    Kind {
        label: "road_closure",
        weight: 3.0,
        site: Site::Route,
        course: Course::Switched,
        start_hour: [5.5, 18.0],
        minutes: [100.0, 420.0],
        radius_m: [120.0, 220.0],
        length_m: [200.0, 700.0],
        load: UNCHANGED,
        speed: [0.12, 0.35],
        posts_per_hour: [1.0, 7.0],
    },
];

#[cfg(test)]
mod tests {
    use super::KINDS;
    use crate::dice::{Dice, Purpose};
    use crate::wording::{Language, Phrasebook, Topic};

    #[test]
    fn witnesses_have_words_for_every_kind() {
        let (phrasebook, mut dice) = (Phrasebook::of(Language::English), Dice::new(0, Purpose::Posts));
        for kind in KINDS {
            let mut posts = (0..50).map(|_| phrasebook.write(Topic::Report(kind.label), &mut dice));
            assert!(posts.all(|text| !text.is_empty()), "{}", kind.label);
        }
    }
}

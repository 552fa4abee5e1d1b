//! The topics that are subscribed to, and the sensor that a topic names.

/// A filter that starts with this and a group's name shares its messages out among the group.
const SHARED: &str = "$share/";

pub(super) struct Topics {
    filters: Vec<String>,
    /// From 1.
    sensor_level: Option<usize>,
}

impl Topics {
    pub(super) fn new(filters: Vec<String>, sensor_level: Option<usize>) -> Self {
        Self { filters, sensor_level }
    }

    pub(super) fn filters(&self) -> &[String] {
        &self.filters
    }

    /// From now on it gets copies, and takes no message away from a group.
    pub(super) fn leave_groups(&mut self) {
        self.filters = self.filters.iter().map(|filter| unshared(filter).to_owned()).collect();
    }

    /// The level that is set, or else that of the filter's first `+`, or else the last.
    pub(super) fn sensor<'a>(&self, topic: &'a str) -> Option<&'a str> {
        let wildcard = || {
            let mut filters = self.filters.iter().map(|filter| unshared(filter));
            filters.find(|filter| rumqttc::matches(topic, filter))?.split('/').position(|level| level == "+")
        };
        let level = match self.sensor_level.map(|level| level.saturating_sub(1)).or_else(wildcard) {
            Some(index) => topic.split('/').nth(index),
            None => topic.rsplit('/').next(),
        };
        level.filter(|level| !level.is_empty())
    }
}

fn unshared(filter: &str) -> &str {
    filter.strip_prefix(SHARED).and_then(|rest| rest.split_once('/')).map_or(filter, |(_, filter)| filter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sensor_is_the_set_level_or_the_first_wildcard_or_the_last_level() {
        let filters = || ["$share/city/river/+/+", "count/#"].map(str::to_owned).to_vec();
        let sensor = |level, topic| Topics::new(filters(), level).sensor(topic);
        assert_eq!(sensor(None, "river/bridge/cm"), Some("bridge"));
        assert_eq!(sensor(None, "count/north/gate"), Some("gate"));
        assert_eq!(sensor(Some(2), "count/north/gate"), Some("north"));
        assert_eq!((sensor(Some(4), "count/north/gate"), sensor(None, "river//cm")), (None, None));
    }
}

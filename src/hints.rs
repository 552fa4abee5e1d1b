//! The flags that say how to read files whose content does not tell.

use roundtable_connectors::read::{Activity, DateOrder, DecimalMark, Hints, Mapped, Scale};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading (only for files that cannot be read without guessing)")]
pub(crate) struct HintFlags {
    /// Where a field is: a column's name or number, or a member's path, as in value=flow.total
    #[arg(long = "field", value_name = "FIELD=COLUMN")]
    fields: Vec<Mapped>,
    /// The member of a JSON document that holds the records, as in data.items
    #[arg(long, value_name = "PATH")]
    records: Option<String>,
    /// The sensor of all readings that name none
    #[arg(long, value_name = "NAME")]
    sensor: Option<String>,
    /// Multiplies a field, as in value=100 for metres to centimetres
    #[arg(long, value_name = "FIELD=FACTOR")]
    scale: Vec<Scale>,
    /// One more cell that means "no value", such as -999
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// The table has a column for each sensor
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    wide: Option<bool>,
    /// What 01/02/2024 means: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// What starts the decimals in 1,234 and 1.234: comma or point
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<DecimalMark>,
    /// Latitudes and longitudes have changed places; =false if they only seem to
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    swap_lat_lon: Option<bool>,
    /// What adds up to the load in Telecom Italia's layout: sms-in,sms-out,call-in,call-out,internet
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    activities: Vec<Activity>,
}

impl From<HintFlags> for Hints {
    fn from(flags: HintFlags) -> Self {
        let mut hints = Self::default();
        (hints.fields, hints.records, hints.sensor) = (flags.fields, flags.records, flags.sensor);
        (hints.scale, hints.missing, hints.wide) = (flags.scale, flags.missing, flags.wide);
        (hints.date_order, hints.decimal_mark) = (flags.date_order, flags.decimal_mark);
        (hints.swap_lat_lon, hints.activities) = (flags.swap_lat_lon, flags.activities);
        hints
    }
}

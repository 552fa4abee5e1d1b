//! Reading a data folder from outside, without changing it.

use std::path::Path;

use roundtable_ontology::Record;

use super::{FILE, MIGRATIONS, database, json_column};
use crate::ServiceError;

/// Gives `visit` every revision of an incident, a situation or an escalation in the folder `data`, oldest first.
/// It sees one moment's state, also beside a running service.
pub fn read_records(data: &Path, mut visit: impl FnMut(&Record)) -> Result<(), ServiceError> {
    let path = data.join(FILE);
    if !path.is_file() {
        let message = format!("{} holds no {FILE}, so it is no data folder", data.display());
        return Err(ServiceError::Unavailable(message));
    }
    let mut read = || -> Result<(), ServiceError> {
        let connection = database::open_to_read(&path, MIGRATIONS)?;
        let mut select = connection.prepare(
            "SELECT body FROM records CROSS JOIN subjects ON subject = id
             WHERE kind IN ('incident', 'situation', 'escalation') ORDER BY number",
        )?;
        let mut records = select.query_map([], |row| json_column(row, 0))?;
        Ok(records.try_for_each(|record| record.map(|record| visit(&record)))?)
    };
    read().map_err(|error| ServiceError::Unavailable(format!("{}: {error}", path.display())))
}

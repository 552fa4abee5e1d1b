//! Roundtable's sensor agents: baselines, anomalies and answers to queries.

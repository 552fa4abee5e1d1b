//! Every source, from files and live.

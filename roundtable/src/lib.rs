//! Round tables: inference over a space-time box and a label tree, and their manager.

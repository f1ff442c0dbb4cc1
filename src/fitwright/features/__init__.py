"""From a table to the matrices that learners read. One step a file."""

"""One short flow for each kind of job."""

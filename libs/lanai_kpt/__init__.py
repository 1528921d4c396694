"""kpt packages: their resources (`resource`, `package`) and the Kptfile (`kptfile`, `describe`)."""

KPTFILE = "Kptfile"

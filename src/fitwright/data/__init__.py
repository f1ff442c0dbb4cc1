"""Reading tables as people save them, deciding what each column holds, and writing results."""

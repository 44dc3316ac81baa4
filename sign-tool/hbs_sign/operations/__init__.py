"""One typed function for each command. `hbs_sign` exports them, and `cli` calls them."""

"""One module a protocol, each named in `walla.config.bot.PROTOCOLS` and defining `CONNECTOR`."""

"""The modules in caller/ load hipRTC, so only a separate interpreter may import them."""

collect_ignore = ["caller"]

"""What is in caller/ loads hipRTC, so only an interpreter of its own may import it."""

collect_ignore = ["caller"]

/* Empty on purpose: found ahead of hipRTC's built-in header of this name, it turns that one off. */

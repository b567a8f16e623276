"""The rig's hardware. An SDK is imported only when its device is configured."""

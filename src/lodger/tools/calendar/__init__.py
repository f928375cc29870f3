"""The `calendar` tool."""

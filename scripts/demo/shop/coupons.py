"""Printed coupons. No longer issued."""

COUPONS = {"SPRING": 5}

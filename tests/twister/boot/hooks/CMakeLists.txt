# SPDX-License-Identifier: Apache-2.0

target_sources(app PRIVATE hooks.c)

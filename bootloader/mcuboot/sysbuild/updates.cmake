# Tells the applications what they need to know of their bootloader.
#
# SPDX-License-Identifier: Apache-2.0

# hbs_describe_bootloader(<image>...), once the bootloader has been configured.
function(hbs_describe_bootloader)
  sysbuild_get(keys IMAGE mcuboot VAR CONFIG_BOOT_HBS_KEY_FILES KCONFIG)
  sysbuild_get(address IMAGE mcuboot VAR HBS_RECORD_ADDRESS CACHE)
  list(REMOVE_ITEM ARGN mcuboot)
  foreach(image IN LISTS ARGN)
    set_config_string(${image} CONFIG_HBS_CHECK_UPLOAD_KEY_FILES "${keys}")
    get_target_property(other_board ${image} BOARD)
    if(address AND NOT other_board)
      set_config_int(${image} CONFIG_HBS_REFUSAL_ADDRESS ${address})
    endif()
  endforeach()
endfunction()

# What `make install`, the .deb and the tarball hold. The program finds lib/waveport from its own
# place, so an installed tree can be moved.
add_custom_command(
  OUTPUT waveport.1
  COMMAND waveport help --man > waveport.1.part
  COMMAND "${CMAKE_COMMAND}" -E rename waveport.1.part waveport.1
  DEPENDS waveport)
add_custom_target(man ALL DEPENDS waveport.1)

install(PROGRAMS $<TARGET_FILE:waveport> DESTINATION bin)
install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/" DESTINATION lib/waveport)
install(FILES "${PROJECT_BINARY_DIR}/waveport.1" DESTINATION share/man/man1)
install(FILES data/cli/completion.bash DESTINATION share/bash-completion/completions RENAME waveport)
install(FILES data/cli/completion.zsh DESTINATION share/zsh/site-functions RENAME _waveport)
install(FILES data/cli/completion.fish DESTINATION share/fish/vendor_completions.d
        RENAME waveport.fish)
install(DIRECTORY skills DESTINATION share/waveport)
install(DIRECTORY docs examples DESTINATION share/doc/waveport)
install(FILES README.md DESTINATION share/doc/waveport OPTIONAL)
install(FILES LICENSE DESTINATION share/doc/waveport RENAME copyright)

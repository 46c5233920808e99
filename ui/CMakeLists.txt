file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.h)
add_library(quantscope_ui STATIC ${sources})
set_target_properties(quantscope_ui PROPERTIES AUTOMOC ON)
target_compile_definitions(quantscope_ui PUBLIC QT_NO_KEYWORDS)
target_link_libraries(quantscope_ui PUBLIC quantscope_engine Qt6::Widgets PRIVATE Qt6::Charts Qt6::Svg)
compile_in_batches(quantscope_ui pages "shell|state")
precompile_headers(quantscope_ui <QBoxLayout> <QComboBox> <QLabel> <QPainter> <QPushButton> <QTimer>)
optimise_lightly(quantscope_ui)

file(GLOB icons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/icons/*.svg)
qt_add_resources(quantscope_ui resources PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources
  FILES ${icons} ${PROJECT_SOURCE_DIR}/resources/style.qss)

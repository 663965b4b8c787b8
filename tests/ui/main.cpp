#include <gtest/gtest.h>

#include <QApplication>
#include <QSettings>

#include "tests/support/files.h"

int main(int argc, char** argv) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    testing::InitGoogleTest(&argc, argv);
    const QApplication application(argc, argv);
    const slicescope::test::TempDir settings;
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, settings.path().c_str());
    QApplication::setOrganizationName("Slicescope");
    return RUN_ALL_TESTS();
}

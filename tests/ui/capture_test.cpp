// The Record and Attach dialogs and their protocol, through the real executable on the stand-ins for CUDA.

#include <qtestkeyboard.h>
#include <qtestmouse.h>
#include <qtestsupport_widgets.h>

#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QDoubleSpinBox>
#include <QInputDialog>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPointer>
#include <QProgressBar>
#include <QPushButton>
#include <QSettings>
#include <QTreeWidget>

#include "tests/collector/attach/child.h"
#include "tests/collector/recorder/tracing.h"
#include "tests/support/board.h"
#include "ui/capture/capture_dialog.h"
#include "ui/timeline/timeline_view.h"

namespace slicescope::test {
namespace {
namespace THIS_FILE {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kBusy = "program init touch=ready loop=launch=5,sync,sleep=2";

class Capture : public Tracing {
protected:
    void SetUp() override {
        libraryPath += ":" + doubles("cupti-13.2");
        qputenv("PATH", (doubles("") + ":" + buildPath("bin").string() + ":").c_str() + path_);
        qputenv("LD_LIBRARY_PATH", libraryPath.c_str());
        QCoreApplication::setOrganizationName("slicescope-tests");
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, (folder / "settings").c_str());
    }
    void TearDown() override {
        delete dialog;
        // The recorders end once their input has.
        QApplication::processEvents();
        qputenv("PATH", path_);
        qputenv("LD_LIBRARY_PATH", libraryPath_);
        qunsetenv("SLICESCOPE_BUNDLES");
        qApp->setProperty("recordEnvironment", {});
        QCoreApplication::setOrganizationName(organization_);
    }

    void open(CaptureKind kind) {
        dialog = openCaptureDialog(nullptr, kind, [this](const fs::path& file) { traces.push_back(file); });
        ASSERT_TRUE(QTest::qWaitForWindowActive(dialog));
    }
    static bool soon(const std::function<bool()>& condition) {
        return eventually([&] {
            QApplication::processEvents();
            QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
            return condition();
        });
    }
    template <class Widget>
    Widget& the(const char* name) const {
        auto* widget = dialog ? dialog->findChild<Widget*>(name) : nullptr;
        if (widget == nullptr) {
            throw std::runtime_error(std::string("no dialog with a widget called ") + name);
        }
        return *widget;
    }
    /// Empty while it is hidden.
    std::string label(const char* name) const {
        return the<QLabel>(name).isVisible() ? the<QLabel>(name).text().toStdString() : "";
    }
    std::string lines(const char* name) const {
        return the<QPlainTextEdit>(name).toPlainText().toStdString();
    }
    std::string awaitFailure() const {
        EXPECT_TRUE(soon([this] { return !label("failure").empty(); }));
        return label("failure");
    }
    void awaitTrace() const {
        ASSERT_TRUE(soon([this] { return !dialog || !label("failure").empty(); }));
        ASSERT_FALSE(dialog) << label("failure");
        ASSERT_EQ(traces.size(), 1U);
    }
    void awaitShare() const {
        ASSERT_TRUE(
            soon([this] { return the<QTreeWidget>("shares").findChild<QProgressBar*>() != nullptr; }));
    }

    /// Where the GPU's work ends in the live timeline; 0 while there is none.
    Nanos liveEnd() const {
        const auto* const live = dialog->findChild<TimelineView*>();
        return live != nullptr ? live->state().timeline.analysis().trace.gpuSpan().end : 0;
    }

    static void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(QApplication::focusWidget(), key, modifiers);
    }
    static void type(const std::string& text) { QTest::keyClicks(QApplication::focusWidget(), text.c_str()); }
    void fill(const char* name, const std::string& text) const {
        the<QWidget>(name).setFocus();
        press(Qt::Key_A, Qt::ControlModifier);
        type(text);
    }
    void click(const char* name) const {
        auto& button = the<QAbstractButton>(name);
        QTest::mouseClick(&button, Qt::LeftButton, {}, {8, button.height() / 2});
    }
    /// Only the board has a driver then.
    static void use(const Board& board) {
        qputenv("PATH", (board.clientPrograms().string() + ":").c_str() + qgetenv("PATH"));
        qputenv("SLICESCOPE_BUNDLES", board.bundles().c_str());
        qunsetenv("LD_LIBRARY_PATH");
    }
    /// Returns the question.
    std::string givePassword(const QString& password) const {
        QPointer<QInputDialog> asking;
        if (!soon([&] { return (asking = dialog->findChild<QInputDialog*>()) != nullptr; })) {
            return "none";
        }
        EXPECT_EQ(asking->textEchoMode(), QLineEdit::Password);
        std::string question = asking->labelText().toStdString();
        asking->setTextValue(password);
        asking->accept();
        EXPECT_TRUE(soon([&] { return !asking; }));
        return question;
    }
    void prepareRecording(const std::string& command) {
        open(CaptureKind::Record);
        fill("commands", command);
        fill("folder", folder.path());
        fill("file", "trace.sscope");
    }
    void installRecorder(const std::string& script) const {
        writeFile(folder / "slicescope", "#!/bin/sh\n" + script + "\n");
        fs::permissions(folder / "slicescope", fs::perms::owner_all);
        qputenv("PATH", folder.path().c_str());
    }
    std::unique_ptr<Child> spawn(const std::string& command) const {
        return std::make_unique<Child>(
            std::vector<std::string>{"/bin/sh", "-c", preamble() + "exec " + command});
    }
    QTreeWidgetItem* rowOf(const Child& child) const {
        return the<QTreeWidget>("processes")
            .findItems(QString::number(child.pid()), Qt::MatchExactly, 1)
            .value(0);
    }

    QPointer<QDialog> dialog;
    std::vector<fs::path> traces;

private:
    const QByteArray path_ = qgetenv("PATH");
    const QByteArray libraryPath_ = qgetenv("LD_LIBRARY_PATH");
    const QString organization_ = QCoreApplication::organizationName();
};

TEST_F(Capture, RecordsCommandsWithTheirFolderAndEnvironmentByKeyboardAloneAndRemembersThem) {
    open(CaptureKind::Record);
    type("program init launch=$COUNT");
    press(Qt::Key_Return);
    type("program init launch=4");
    press(Qt::Key_Tab);
    type(folder.path());
    press(Qt::Key_Tab);
    press(Qt::Key_Tab);
    type("COUNT=3");
    press(Qt::Key_Tab);
    type("50");
    press(Qt::Key_L, Qt::AltModifier);
    ASSERT_TRUE(soon([this] { return the<QCheckBox>("light").isChecked(); }));
    EXPECT_LE(dialog->width(), 1280);
    EXPECT_LE(dialog->height(), 660);
    press(Qt::Key_Return, Qt::ControlModifier);
    ASSERT_NO_FATAL_FAILURE(awaitTrace());

    EXPECT_EQ(traces[0].parent_path(), fs::canonical(folder.path()));
    EXPECT_EQ(query("SELECT count(*), count(DISTINCT pid) FROM kernels", traces[0]), "7|2");
    EXPECT_EQ(query("SELECT value FROM facts WHERE key = 'mode'", traces[0]), "light");

    open(CaptureKind::Record);
    EXPECT_EQ(lines("commands"), "program init launch=$COUNT\nprogram init launch=4");
    EXPECT_EQ(lines("environment"), "COUNT=3");
    EXPECT_EQ(the<QDoubleSpinBox>("duration").value(), 50);
    EXPECT_TRUE(the<QCheckBox>("light").isChecked());
}

TEST_F(Capture, PassesTheChosenTracerOn) {
    open(CaptureKind::Record);
    fill("commands", "program init launch=3");
    fill("file", folder / "trace.sscope");
    the<QComboBox>("tracer").setCurrentIndex(the<QComboBox>("tracer").findData("hooks"));
    press(Qt::Key_Return, Qt::ControlModifier);
    ASSERT_NO_FATAL_FAILURE(awaitTrace());
    EXPECT_EQ(fact("tracer") + ": " + fact("tracer_reason"), "hooks: it was asked for");
}

TEST_F(Capture, StoresNoEnvironmentAndNoSecretAndDropsThoseStoredEarlier) {
    QSettings().setValue("record/environment", "OLD=hunter1");
    open(CaptureKind::Record);
    EXPECT_EQ(lines("environment"), "");
    fill("commands", "serve --token hunter2");
    fill("environment", "ANYTHING=hunter3");
    dialog->reject();
    QSettings settings;
    settings.sync();
    EXPECT_THAT(readFile(settings.fileName().toStdString()),
                AllOf(HasSubstr("serve --token REDACTED"), Not(HasSubstr("hunter"))));
}

TEST_F(Capture, ShowsProgressAndOutputUntilStopOpensTheTrace) {
    // Neither what it prints nor what it reads belongs to the protocol.
    const std::string lookalike = R"({"type":"failed","message":"no"})";
    prepareRecording("echo '" + lookalike + R"('; printf '1%%\r\033[1m9%%\n' >&2; cat; )" + kBusy);
    click("action");
    ASSERT_NO_FATAL_FAILURE(awaitShare());
    EXPECT_EQ(the<QTreeWidget>("shares").topLevelItem(0)->text(0), "program");
    EXPECT_THAT(label("totals"),
                testing::ContainsRegex("0:[0-9]+ elapsed.* [1-9][0-9,]* events.* 0 dropped"));
    ASSERT_TRUE(soon([this] { return lines("output").ends_with("9%\n"); }));
    EXPECT_EQ(lines("output"), lookalike + "\n9%\n");
    click("action");
    ASSERT_NO_FATAL_FAILURE(awaitTrace());
    EXPECT_EQ(health(), "1|");
    const pid_t pid = std::stoi(query("SELECT pid FROM processes"));
    EXPECT_TRUE(soon([&] { return readFile("/proc/" + std::to_string(pid) + "/cmdline").empty(); }));
}

TEST_F(Capture, TheLiveTimelineMovesOnUntilAClickFreezesIt) {
    prepareRecording(kBusy);
    click("action");
    ASSERT_TRUE(soon([this] { return liveEnd() > 0; }));
    auto* const live = dialog->findChild<TimelineView*>();
    const Nanos frozen = liveEnd();
    QTest::keyClick(live, Qt::Key_W);
    EXPECT_TRUE(the<QCheckBox>("freeze").isChecked());
    for (int update = 0; update < 2; ++update) {
        ASSERT_TRUE(soon([this, totals = label("totals")] { return label("totals") != totals; }));
    }
    EXPECT_EQ(liveEnd(), frozen);
    click("freeze");
    EXPECT_TRUE(soon([&] { return liveEnd() > frozen; }));
    click("action");
    ASSERT_NO_FATAL_FAILURE(awaitTrace());
    EXPECT_EQ(health(), "1|");
}

TEST_F(Capture, EndsAfterTheDurationAndOverwritesOnlyWhenAllowed) {
    writeFile(folder / "trace.sscope", "precious");
    prepareRecording(kBusy);
    fill("duration", "2");
    click("action");
    EXPECT_THAT(awaitFailure(), HasSubstr("already exists. Choose another name, or allow overwriting."));
    EXPECT_EQ(readFile(folder / "trace.sscope"), "precious");
    click("overwrite");
    click("action");
    ASSERT_NO_FATAL_FAILURE(awaitTrace());
    EXPECT_EQ(health(), "1|");
}

TEST_F(Capture, AttachesToTheTickedProcessAloneAndEscapeStops) {
    if (std::atoi(runShell("cat /proc/sys/kernel/yama/ptrace_scope").out.c_str()) >= 2) {
        GTEST_SKIP() << "this machine restricts ptrace";
    }
    open(CaptureKind::Attach);
    click("action");
    EXPECT_THAT(label("failure"), HasSubstr("Tick a process"));
    const auto target = spawn(kBusy);
    auto bystander = spawn(kBusy);
    ASSERT_TRUE(soon([&] { return rowOf(*target) != nullptr && rowOf(*bystander) != nullptr; }));
    auto& list = the<QTreeWidget>("processes");
    list.scrollToItem(rowOf(*bystander));
    QTest::mouseClick(list.viewport(), Qt::LeftButton, {},
                      {400, list.visualItemRect(rowOf(*bystander)).center().y()});
    ASSERT_EQ(rowOf(*bystander)->checkState(0), Qt::Checked);
    press(Qt::Key_Space);
    ASSERT_EQ(rowOf(*bystander)->checkState(0), Qt::Unchecked);
    list.setCurrentItem(rowOf(*target));
    press(Qt::Key_Space);
    // The tick outlasts a change of the list.
    kill(bystander->pid(), SIGKILL);
    ASSERT_TRUE(soon([&] { return rowOf(*bystander) == nullptr; }));

    fill("file", folder / "trace.sscope");
    press(Qt::Key_Return);
    ASSERT_NO_FATAL_FAILURE(awaitShare());
    press(Qt::Key_Escape);
    ASSERT_NO_FATAL_FAILURE(awaitTrace());
    EXPECT_EQ(query("SELECT pid FROM processes"), std::to_string(target->pid()));
    EXPECT_EQ(health() + " " + fact("detach"), "1|late_attach full");
    writeFile(folder / "stop", "");
    EXPECT_EQ(target->wait(), 0);
}

TEST_F(Capture, SaysWhatIsWrongAndKeepsTheInputs) {
    open(CaptureKind::Record);
    click("action");
    EXPECT_THAT(label("failure"), HasSubstr("Enter a command"));
    fill("commands", "no-such-program");
    fill("environment", "export A");
    click("action");
    EXPECT_THAT(label("failure"), HasSubstr("'export A' sets no variable"));
    fill("environment", "A=b=c");
    fill("folder", folder / "missing");
    click("action");
    EXPECT_THAT(awaitFailure(), HasSubstr("There is no folder"));
    fill("folder", folder.path());
    click("action");
    EXPECT_THAT(awaitFailure(), HasSubstr("`no-such-program` could not start"));
    EXPECT_TRUE(soon([this] { return lines("output").find("not found") != std::string::npos; }));
    EXPECT_TRUE(the<QWidget>("output").isVisible());
    press(Qt::Key_Return);
    EXPECT_TRUE(the<QWidget>("commands").hasFocus());
    press(Qt::Key_Escape);
    EXPECT_TRUE(soon([this] { return !dialog; }));
    EXPECT_THAT(traces, testing::IsEmpty());
}

TEST_F(Capture, ShowsTheDoctorsWarningsForTheGivenEnvironment) {
    const auto awaitVerdict = [this] {
        EXPECT_TRUE(soon([this] { return !label("verdict").starts_with("Checking"); }));
        return label("verdict");
    };
    open(CaptureKind::Record);
    EXPECT_THAT(awaitVerdict(), HasSubstr("can record"));
    EXPECT_THAT(lines("checks"), Not(HasSubstr("Driver:")));
    if (runShell("env -u LD_LIBRARY_PATH slicescope doctor").status == 0) {
        GTEST_SKIP() << "this machine has a driver of its own";
    }
    fill("environment", "LD_LIBRARY_PATH=");
    press(Qt::Key_G, Qt::AltModifier);
    ASSERT_TRUE(soon([this] { return label("verdict").find("cannot record") != std::string::npos; }));
    EXPECT_THAT(lines("checks"), AllOf(HasSubstr("Driver: unavailable"), HasSubstr("Fix: ")));
}

TEST_F(Capture, RecordsOnAHostAndAsksForEachPasswordOnce) {
    const Board board;
    use(board);
    fs::create_directory(board.home() / "work");
    open(CaptureKind::Record);
    fill("commands", std::string("echo $SUDO_USER $GREETING; ") + kBusy);
    fill("folder", "~/work");
    fill("environment", "GREETING=good day");
    fill("file", folder / "trace.sscope");
    fill("host", "locked");
    the<QCheckBox>("sudo").setChecked(true);
    QMessageBox* unknownHost = nullptr;
    ASSERT_TRUE(soon([&] { return (unknownHost = dialog->findChild<QMessageBox*>()) != nullptr; }));
    EXPECT_THAT(unknownHost->text().toStdString(), HasSubstr("\nAre you sure"));
    unknownHost->button(QMessageBox::Yes)->click();
    EXPECT_THAT(givePassword(Board::kPassphrase), HasSubstr("Enter passphrase"));
    EXPECT_EQ(givePassword("wrong"), "[sudo] password for tester (locked):");
    EXPECT_THAT(givePassword(Board::kSudoPassword), HasSubstr("not accepted"));
    ASSERT_TRUE(soon([this] { return label("verdict").starts_with("locked can record"); }))
        << lines("checks");

    click("action");
    ASSERT_NO_FATAL_FAILURE(awaitShare());
    EXPECT_EQ(label("state"), "Recording on locked");
    EXPECT_TRUE(soon([this] { return liveEnd() > 0; }));
    EXPECT_TRUE(soon([this] { return lines("output").ends_with("tester good day\n"); })) << lines("output");
    click("action");
    ASSERT_NO_FATAL_FAILURE(awaitTrace());
    EXPECT_EQ(traces[0], folder / "trace.sscope");
    EXPECT_EQ(health(), "1|");
    EXPECT_TRUE(fs::exists(board.home() / "work/ready"));
    EXPECT_THAT(runShell("cat " + shellWord(folder / "settings") + "/*/*").out,
                AllOf(HasSubstr("host=locked"), Not(HasSubstr(Board::kSudoPassword))));
}

TEST_F(Capture, ListsAHostsProcessesAndSaysHowToFetchAfterALostLink) {
    const Board board;
    const auto target = spawn(std::string("slicescope run -- ") + kBusy);
    use(board);
    open(CaptureKind::Attach);
    ASSERT_TRUE(soon([&] { return rowOf(*target) != nullptr; }));
    rowOf(*target)->setCheckState(0, Qt::Checked);
    fill("file", folder / "trace.sscope");
    fill("host", "board");
    press(Qt::Key_Return);
    EXPECT_EQ(label("failure"), "");
    EXPECT_EQ(rowOf(*target), nullptr);
    ASSERT_TRUE(soon([&] { return rowOf(*target) != nullptr && label("verdict").starts_with("board can"); }));
    rowOf(*target)->setCheckState(0, Qt::Checked);
    click("action");
    ASSERT_NO_FATAL_FAILURE(awaitShare());
    kill(board.sshPid(), SIGKILL);
    EXPECT_THAT(awaitFailure(), HasSubstr("`slicescope fetch --host board 2"));
    const Outcome fetched = shell("slicescope fetch --host board --stop");
    EXPECT_THAT(fetched.out, Not(HasSubstr("\"type\"")));
    EXPECT_EQ(query("SELECT DISTINCT pid FROM kernels"), std::to_string(target->pid()));
}

TEST_F(Capture, ExplainsARecorderThatIsMissingForeignOrKilled) {
    prepareRecording("true");
    qputenv("PATH", folder.path().c_str());
    click("action");
    EXPECT_THAT(awaitFailure(), HasSubstr("was not found"));
    for (const auto& [script, cause] : std::initializer_list<std::pair<const char*, const char*>>{
             {"echo 'no such option' >&2; exit 2", "It said: no such option"},
             {R"(echo banner; echo '{"type":"hello","protocol":2,"version":"9.0"}')",
              "talk to slicescope 9.0"},
             {R"(echo '{"type":"hello","protocol":1}'; kill -9 $$)", "was killed before it was done"}}) {
        installRecorder(script);
        click("action");
        EXPECT_THAT(awaitFailure(), HasSubstr(cause));
    }
}

TEST_F(Capture, TheRecorderClosesItsTraceWhenItsClientDies) {
    // The program prints all the while, into a pipe that loses its reader.
    auto client = spawn(std::string("sh -c '{ until [ -e gone ]; do sleep 0.05; done; echo junk; } | ") +
                        "{ slicescope record --protocol -o trace.sscope --run \"set -e; (" + kBusy +
                        ") & while :; do echo a; sleep 0.01; done\" 2>&1; echo $? >status; } | head -c 20'");
    ASSERT_TRUE(eventually([this] { return fs::exists(folder / "ready"); }));
    ASSERT_EQ(shell("until [ -s trace.sscope ]; do sleep 0.05; done; touch gone").status, 0);
    EXPECT_EQ(client->wait(), 0);
    EXPECT_EQ(readFile(folder / "status"), "0\n");
    EXPECT_EQ(health(), "1|");
}

TEST_F(Capture, OnlyAStopOrderStopsAndItCutsADelayShort) {
    const auto target = spawn(kBusy);
    ASSERT_TRUE(eventually([this] { return fs::exists(folder / "ready"); }));
    const auto lastMessageAfter = [&](const std::string& orders, const std::string& command) {
        writeFile(folder / "orders", orders);
        // The recorder holds its own input open, so only an order can stop it.
        const Outcome outcome = shell("rm -f in && mkfifo in && exec 0<>in && cat orders >in && slicescope " +
                                      command + " | tail -n 1");
        return QJsonDocument::fromJson(outcome.out.c_str()).object();
    };
    const QJsonObject stopped = lastMessageAfter(
        "{ \"type\": \"stop\" }\n", "attach --protocol --delay 1h " + std::to_string(target->pid()));
    EXPECT_THAT(stopped["message"].toString().toStdString(), HasSubstr("before the --delay was over"));
    const QJsonObject finished = lastMessageAfter(
        "stop\n{\"a\":{\"type\":\"stop\"}}\n{\"type\":\"stop\"\n" + std::string(9000, '[') + "\n",
        "record --protocol -o trace.sscope -- program sleep=500 init launch=9");
    EXPECT_EQ(finished["type"].toString().toStdString(), "finished");
    EXPECT_EQ(kernels(), "9");
}

}  // namespace THIS_FILE
}  // namespace
}  // namespace slicescope::test

#include "simulated/races/timeline.hpp"

#include <algorithm>

namespace xpsim::simulated {
namespace {

template <class Iterator>
Iterator seek(Iterator first, Iterator last, Track track) {
  return std::partition_point(first, last, [track](const Tick& tick) { return tick.track < track; });
}

Clock::iterator include(Clock& clock, Clock::iterator from, Tick tick) {
  if (from != clock.end() && from->track != tick.track) from = seek(from, clock.end(), tick.track);
  if (from == clock.end() || from->track != tick.track) return clock.insert(from, tick);
  from->epoch = std::max(from->epoch, tick.epoch);
  return from;
}

}  // namespace

void join(Clock& clock, const Clock& other) {
  auto next = clock.begin();
  for (const Tick& tick : other) next = include(clock, next, tick) + 1;
}

Epoch Timeline::horizon(const Position& stream, Track track) const {
  if (track == stream.track) return tracks_[track].latest;
  const auto tick = seek(stream.awaited.begin(), stream.awaited.end(), track);
  return std::max(tracks_[track].finished,
                  tick != stream.awaited.end() && tick->track == track ? tick->epoch : 0);
}

Clock Timeline::record(Position& stream) {
  std::erase_if(stream.awaited, [this](const Tick& tick) { return finished(tick); });
  Clock event = stream.awaited;
  if (stream.track != Position::no_track) {
    include(event, event.begin(), {stream.track, tracks_[stream.track].latest});
  }
  stream.epoch_seen = true;
  return event;
}

void Timeline::finish(const Clock& event) {
  for (const Tick& tick : event) finish(tick);
}

void Timeline::finish(Position& stream) {
  finish(stream.awaited);
  stream.awaited.clear();
  if (stream.track != Position::no_track) finish(Tick{stream.track, tracks_[stream.track].latest});
  stream.epoch_seen = true;
}

void Timeline::finish(Tick tick) {
  TrackState& state = tracks_[tick.track];
  state.finished = std::max(state.finished, tick.epoch);
  ++host_waits_;
  if (state.abandoned && state.finished == state.latest) {
    idle_.push_back(tick.track);
    state.abandoned = false;
  }
}

void Timeline::finish_abandoned() {
  for (Track track = 0; track < tracks_.size(); ++track) {
    if (tracks_[track].abandoned) finish(Tick{track, tracks_[track].latest});
  }
}

void Timeline::retire(Position& stream) {
  stream.retired = true;
  if (stream.track == Position::no_track) return;
  stream.awaited = record(stream);
  tracks_[stream.track].abandoned = true;
  finish(Tick{stream.track, 0});
  stream.track = Position::no_track;
}

void Timeline::start_epoch(Position& stream) {
  if (stream.track == Position::no_track) stream.track = find_track(stream);
  ++tracks_[stream.track].latest;
  stream.epoch_seen = false;
}

Track Timeline::find_track(const Position& stream) {
  for (const Tick& tick : stream.awaited) {
    TrackState& state = tracks_[tick.track];
    if (state.abandoned && tick.epoch == state.latest) {
      state.abandoned = false;
      return tick.track;
    }
  }
  if (idle_.empty()) {
    tracks_.emplace_back();
    return static_cast<Track>(tracks_.size() - 1);
  }
  const Track track = idle_.back();
  idle_.pop_back();
  return track;
}

}  // namespace xpsim::simulated
